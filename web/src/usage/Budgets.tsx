/** How much of each daily budget is gone. */

import type { Schemas } from "@turnkeep/client";
import { Section } from "../forms/layout";
import { Badge } from "../ui/States";
import { dollars, whole } from "./series";
import styles from "./Usage.module.css";

const NEARLY = 0.8;

export function Budgets({ budgets }: { budgets: Schemas["Budget"][] }) {
  if (!budgets.length) return null;
  return (
    <Section title="Today’s budgets" about="Once one is used up, turns fail until midnight UTC.">
      <div className={styles.budgets}>
        {budgets.map(({ of, tokens, daily_tokens, cost, daily_cost }) => {
          const whose = of === "tenant" ? "Your tenant’s" : "Your";
          return [
            daily_tokens !== null && (
              <Meter
                key="tokens"
                label={`${whose} tokens`}
                used={tokens}
                limit={daily_tokens}
                format={whole}
              />
            ),
            daily_cost !== null && (
              <Meter key="cost" label={`${whose} cost`} used={cost} limit={daily_cost} format={dollars} />
            ),
          ];
        })}
      </div>
    </Section>
  );
}

interface MeterProps {
  label: string;
  used: number;
  limit: number;
  format: (value: number) => string;
}

function Meter({ label, used, limit, format }: MeterProps) {
  const share = used < limit ? used / limit : 1;
  const tone = share === 1 ? "danger" : share >= NEARLY ? "warning" : "accent";
  const text = `${format(used)} of ${format(limit)}`;
  return (
    <div className={styles.budget}>
      <p>
        {label} <Badge tone={tone}>{share === 1 ? "Used up" : `${Math.floor(share * 100)}%`}</Badge>
      </p>
      <div
        role="meter"
        aria-label={label}
        aria-valuenow={Math.floor(share * 100)}
        aria-valuetext={text}
        className={styles.meter}
      >
        <div style={{ width: `${share * 100}%`, background: `var(--${tone})` }} />
      </div>
      <small className="muted">{text}</small>
    </div>
  );
}
