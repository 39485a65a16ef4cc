/** An agent's call to `set_routine`, for whoever has to approve it: the routine as it would then be. */

import { useQuery } from "@tanstack/react-query";
import type { Gate } from "@turnkeep/client";
import type { ReactNode } from "react";
import { api, body, inSession } from "../../api/client";
import { Fold } from "../../chat/turn/Fold";
import { Exactly } from "../../ui/Exactly";
import { Badge } from "../../ui/States";
import { Fact, Facts } from "../parts";
import styles from "../parts.module.css";
import { REPLIES, routineOf, type Routine, type Trigger } from "./queries";
import { When } from "./When";

type Given = Partial<Routine>;

// The types of what `When` reads. A model writes a trigger freely, and the server takes "no" for false.
const TRIGGER_FIELDS: Record<string, string> = {
  type: "string",
  cron: "string",
  timezone: "string",
  at: "string",
  every_minutes: "number",
  quiet_from: "string",
  quiet_until: "string",
  pattern: "string",
  consume: "boolean",
  event: "string",
};

export default function RoutineRequest({ gate, fallback }: { gate: Gate; fallback: ReactNode }) {
  const { action, id, ...rest } = gate.arguments;
  const isNew = action === "create";
  const old = useQuery({ ...routineOf(String(id)), enabled: !isNew }).data;
  const chat = useQuery({
    queryKey: ["session", gate.session_id],
    queryFn: () => body(api.GET("/sessions/{session_id}", inSession(gate.session_id))),
    enabled: isNew,
  }).data;
  // A new one works as the chat does in which it is asked for.
  const before: Given | undefined = isNew ? chat && { project_dir: chat.project_dir } : old;
  // The other actions ignore all but the id.
  const given: Given =
    isNew || action === "edit"
      ? Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== null))
      : {};
  if (!before || (given.trigger && !isPlain(given.trigger))) return fallback;

  const { name, trigger, prompt, agent, project_dir, reply_to, approved } = {
    ...before,
    ...given,
  };
  const fact = (field: keyof Given, label: string, value: ReactNode) => (
    <Fact name={label}>
      {value && (
        <>
          {!isNew && field in given && (
            <>
              <Badge tone="warning">Changed</Badge>{" "}
            </>
          )}
          {value}
        </>
      )}
    </Fact>
  );
  return (
    <>
      <Facts>
        {fact("name", "Name", name && <Exactly text={name} />)}
        {fact("trigger", "Trigger", trigger && <When trigger={trigger} />)}
        {fact(
          "prompt",
          trigger?.type === "heartbeat" ? "Checklist" : "Prompt",
          prompt && (
            <p tabIndex={0} className={styles.typed}>
              <Exactly text={prompt} />
            </p>
          ),
        )}
        {fact("agent", "Agent", agent ?? (isNew && "The one that asks"))}
        {fact("project_dir", "Folder", project_dir && <code>{project_dir}</code>)}
        {fact("reply_to", "Reply goes to", reply_to && REPLIES[reply_to])}
        {fact(
          "approved",
          "Approved in advance",
          approved?.length ? <strong>{approved.join(", ")}</strong> : "No tool",
        )}
      </Facts>
      <Fold summary="The exact call">{fallback}</Fold>
    </>
  );
}

/** Whether words can say all of it: each field is known, of its type, and of printable ASCII. */
function isPlain(trigger: Trigger): boolean {
  return Object.entries(trigger).every(
    ([name, value]) =>
      value === null || (typeof value === TRIGGER_FIELDS[name] && /^[ -~]*$/.test(String(value))),
  );
}
