/** Tokens and money over time. What is chosen is kept in the address. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { ChartColumn } from "lucide-react";
import { useMemo } from "react";
import { useSearchParams } from "wouter";
import { api, body } from "../api/client";
import { allows, useMe } from "../api/rights";
import { IDLE_POLL_MS } from "../api/work";
import { More, Section, Vacant } from "../forms/layout";
import { Field, Select } from "../ui/Field";
import { Page } from "../ui/Page";
import { Loaded } from "../ui/States";
import { Budgets } from "./Budgets";
import { Chart, Legend } from "./Chart";
import { COST, dollars, folded, seriesOf, spansOf, sum, TOKENS, whole, type Sums } from "./series";
import { DayTable, NameTable } from "./Tables";
import styles from "./Usage.module.css";

const PERIODS = { 7: "Last 7 days", 30: "Last 30 days", 90: "Last 90 days", 364: "Last 52 weeks" };
const WHOSE = { me: "Mine", tenant: "My tenant’s", all: "All tenants’" };
const NOUNS = { model: "Model", user: "User", tenant: "Tenant" };
const SPLITS: Record<keyof typeof WHOSE, (keyof typeof NOUNS)[]> = {
  me: ["model"],
  tenant: ["model", "user"],
  all: ["model", "user", "tenant"],
};

export default function Usage() {
  const user = useMe();
  const [params, setParams] = useSearchParams();

  /** A value in the address that is not on offer gives way to the usual one. */
  function choice<Value extends string>(
    name: string,
    label: string,
    labels: Record<Value, string>,
    offered: Value[],
    usual: Value,
  ) {
    const value = offered.find((each) => each === params.get(name)) ?? usual;
    const field = offered.length > 1 && (
      <Field label={label}>
        <Select
          value={value}
          onChange={({ target }) =>
            setParams({ ...Object.fromEntries(params), [name]: target.value }, { replace: true })
          }
        >
          {offered.map((each) => (
            <option key={each} value={each}>
              {labels[each]}
            </option>
          ))}
        </Select>
      </Field>
    );
    return { value, field };
  }

  const reach = allows(user, "operate") ? 3 : user.role === "member" ? 1 : 2;
  const days = choice<string>("days", "Period", PERIODS, Object.keys(PERIODS), "30");
  const of = choice("of", "Whose", WHOSE, (["me", "tenant", "all"] as const).slice(0, reach), "me");
  const by = choice("by", "Split by", NOUNS, SPLITS[of.value], "model");

  const query = { days: Number(days.value), of: of.value, by: by.value };
  const usage = useQuery({
    queryKey: ["usage", query],
    queryFn: async () => ({
      report: await body(api.GET("/usage", { params: { query } })),
      noun: NOUNS[query.by],
    }),
    placeholderData: keepPreviousData,
    refetchInterval: IDLE_POLL_MS,
  });

  return (
    <Page title="Usage" wide>
      <div className={styles.page}>
        <Budgets budgets={usage.data?.report.budgets ?? []} />
        <div className={styles.choices}>
          {days.field}
          {of.field}
          {by.field}
        </div>
        <Loaded query={usage}>
          {({ report, noun }) =>
            report.items.length ? (
              <Report report={report} noun={noun} />
            ) : (
              <Vacant icon={ChartColumn} title="Nothing was used in this period">
                Each call to a model is counted here, with its tokens and what it cost.
              </Vacant>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function Report({ report, noun }: { report: Schemas["UsageReport"]; noun: string }) {
  const spans = useMemo(() => spansOf(report), [report]);
  const series = useMemo(() => seriesOf(report.items), [report]);
  const drawn = useMemo(() => folded(series), [series]);
  const total = sum(report.items);

  return (
    <>
      <Totals total={total} />
      {[TOKENS, COST].map((measure) => (
        <Section key={measure.title} title={`${measure.title} by ${spans.unit}`}>
          {measure.of(total) > 0 ? (
            <>
              <Chart measure={measure} spans={spans} series={drawn} />
              <Legend series={drawn.filter((each) => measure.of(each.total) > 0)} />
            </>
          ) : (
            <p className="muted">None in this period.</p>
          )}
        </Section>
      ))}
      <Section
        title={`By ${noun.toLowerCase()}`}
        about="A day begins at midnight UTC. A model that is free, or has no known price, adds nothing to the cost."
      >
        <NameTable noun={noun} series={series} />
        <More label="Each day as a table">
          <DayTable noun={noun} items={report.items} />
        </More>
      </Section>
    </>
  );
}

function Totals({ total }: { total: Sums }) {
  const figures = {
    Cost: dollars(total.cost),
    Calls: whole(total.calls),
    "Tokens in": whole(total.tokens_in),
    "Tokens out": whole(total.tokens_out),
  };
  return (
    <dl className={styles.totals}>
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
