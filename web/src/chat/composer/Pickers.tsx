/** The agent, the model and the effort. They belong to the session; those of a new chat are remembered here. */

import { useQuery } from "@tanstack/react-query";
import type { Session } from "@turnkeep/client";
import { ChevronDown } from "lucide-react";
import { agents, FRESH_ENOUGH, isOutside, models } from "../../api/queries";
import { useMay } from "../../api/rights";
import { changeSession } from "../../shell/sessions";
import { modelName } from "../../ui/format";
import { useStore } from "../../ui/stored";
import { complain } from "../../ui/toasts";
import { newChoices, type Choices } from "../starting";
import styles from "./Composer.module.css";

type Option = [value: string, label: string];

const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh"] as const;

export function Pickers({ sessionId, session }: { sessionId?: string; session?: Session }) {
  const remembered = useStore(newChoices);
  const { agent, model, reasoning_effort } = session ?? remembered;
  const knownAgents = useQuery({ ...agents, ...FRESH_ENOUGH }).data ?? [];
  const mayChoose = useMay("models");
  const knownModels = useQuery({ ...models, enabled: mayChoose }).data ?? [];
  const chosen = knownAgents.find(({ id }) => id === agent);
  const usual = chosen?.model ?? knownModels.find((each) => each.default)?.id;

  function choose(changes: Partial<Choices>) {
    if (sessionId) changeSession(sessionId, changes).catch(complain);
    else newChoices.set({ ...remembered, ...changes });
  }

  // Until the session is read, the choices for a new chat would pass for its own.
  if (sessionId && !session) return <div className={styles.pickers} />;
  return (
    <div className={styles.pickers}>
      <Picker
        label="Agent"
        value={agent}
        options={knownAgents.map(({ id }) => [id, id])}
        onChange={(agent) => choose({ agent })}
      />
      {mayChoose && !(chosen && isOutside(chosen)) && (
        <>
          <Picker
            label="Model"
            value={model ?? ""}
            shown={modelName(model ?? usual ?? "Model")}
            options={[
              ["", usual ? `Default (${usual})` : "Default"],
              ...knownModels.map(({ id }): Option => [id, id]),
            ]}
            onChange={(model) => choose({ model: model || null })}
          />
          <Picker
            label="Reasoning effort"
            value={reasoning_effort ?? ""}
            shown={reasoning_effort ? `Effort: ${reasoning_effort}` : "Effort"}
            options={[["", "Default"], ...EFFORTS.map((each): Option => [each, each])]}
            onChange={(effort) =>
              choose({ reasoning_effort: EFFORTS.find((each) => each === effort) ?? null })
            }
          />
        </>
      )}
    </div>
  );
}

interface PickerProps {
  label: string;
  value: string;
  shown?: string;
  options: Option[];
  onChange: (value: string) => void;
}

/** The system's own list, behind a label that is only as wide as the choice. */
function Picker({ label, value, shown = value, options, onChange }: PickerProps) {
  return (
    <div className={styles.picker}>
      <span aria-hidden className="truncated">
        {shown}
      </span>
      <ChevronDown />
      <select
        aria-label={label}
        title={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      >
        {!options.some(([each]) => each === value) && <option>{value}</option>}
        {options.map(([each, name]) => (
          <option key={each} value={each}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
}
