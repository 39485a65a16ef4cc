/** The fields of each kind of trigger. */

import { useId } from "react";
import { Amount, Text, VERBATIM } from "../../forms/controls";
import styles from "../../forms/parts.module.css";
import { Checkbox, Field, Select } from "../../ui/Field";
import { useZone } from "../parts";
import parts from "../parts.module.css";
import { lineOf, USUAL } from "./cron";
import type { Trigger } from "./queries";
import { CronFields, ZoneField } from "./Schedule";
import { hasOffset } from "./zone";

type Type = Trigger["type"];

interface Editing<Kind extends Type> {
  trigger: Extract<Trigger, { type: Kind }>;
  onChange: (trigger: Trigger) => void;
}

const TYPES: Record<Type, [label: string, hint?: string]> = {
  cron: ["On a schedule"],
  once: ["Once"],
  heartbeat: [
    "As a heartbeat",
    "It goes through your checklist, and speaks only if something needs attention.",
  ],
  message: ["On a message of yours", "The run gets the message."],
  event: ["On an event", "The run gets the event’s data."],
  webhook: [
    "On a webhook",
    "The run gets the call’s body. The address and its secret are shown once you have saved.",
  ],
  manual: ["Only by hand"],
};
const EVENTS = [
  "complaint",
  ...["job", "workflow", "routine"].flatMap((kind) => [`${kind}.completed`, `${kind}.failed`]),
];

export function blankTrigger(type: Type, timezone: string): Trigger {
  if (type === "cron") return { type, cron: lineOf(USUAL), timezone };
  if (type === "once") return { type, at: "" };
  if (type === "heartbeat")
    return { type, every_minutes: 30, quiet_from: "22:00", quiet_until: "07:00", timezone };
  if (type === "message") return { type, pattern: "", consume: false };
  return type === "event" ? { type, event: "" } : { type };
}

export function TriggerFields({
  trigger,
  saved,
  onChange,
}: {
  trigger: Trigger;
  saved: Trigger;
  onChange: (trigger: Trigger) => void;
}) {
  const zone = useZone();
  return (
    <>
      <Field label="Trigger" hint={TYPES[trigger.type][1]}>
        <Select
          value={trigger.type}
          onChange={({ target }) =>
            onChange(target.value === saved.type ? saved : blankTrigger(target.value as Type, zone))
          }
        >
          {Object.entries(TYPES).map(([type, [label]]) => (
            <option key={type} value={type}>
              {label}
            </option>
          ))}
        </Select>
      </Field>
      {trigger.type === "cron" && <CronFields trigger={trigger} onChange={onChange} />}
      {trigger.type === "once" && <OnceFields trigger={trigger} onChange={onChange} />}
      {trigger.type === "heartbeat" && <HeartbeatFields trigger={trigger} onChange={onChange} />}
      {trigger.type === "message" && <MessageFields trigger={trigger} onChange={onChange} />}
      {trigger.type === "event" && <EventFields trigger={trigger} onChange={onChange} />}
    </>
  );
}

function OnceFields({ trigger: { type, at }, onChange }: Editing<"once">) {
  const timeZone = useZone();
  // Swedes write a date and a time as the field takes them.
  const shown = hasOffset(at)
    ? new Date(at).toLocaleString("sv", { timeZone }).slice(0, 16).replace(" ", "T")
    : at;
  return (
    <Field label="Date and time" hint={`In ${timeZone}.`}>
      <Text
        type="datetime-local"
        required
        max="9000-01-01T00:00"
        value={shown}
        onValue={(at) => onChange({ type, at })}
      />
    </Field>
  );
}

function HeartbeatFields({ trigger, onChange }: Editing<"heartbeat">) {
  const zone = useZone();
  const edit = (fields: Partial<typeof trigger>) => onChange({ ...trigger, ...fields });
  const isQuiet = typeof trigger.quiet_from === "string";
  return (
    <>
      <Field label="Minutes between checks">
        <Amount
          required
          min={1}
          max={7 * 24 * 60}
          step={1}
          value={trigger.every_minutes ?? null}
          onValue={(minutes) => edit({ every_minutes: minutes ?? undefined })}
        />
      </Field>
      <Checkbox
        label="Keep quiet hours"
        checked={isQuiet}
        onChange={() =>
          edit(
            isQuiet
              ? { quiet_from: null, quiet_until: null }
              : { quiet_from: "22:00", quiet_until: "07:00", timezone: trigger.timezone ?? zone },
          )
        }
      />
      {isQuiet && (
        <div className={styles.columns}>
          <Field label="Quiet from">
            <Text
              type="time"
              required
              value={trigger.quiet_from?.slice(0, 5) ?? ""}
              onValue={(quiet_from) => edit({ quiet_from })}
            />
          </Field>
          <Field label="Quiet until">
            <Text
              type="time"
              required
              value={trigger.quiet_until?.slice(0, 5) ?? ""}
              onValue={(quiet_until) => edit({ quiet_until })}
            />
          </Field>
          <ZoneField value={trigger.timezone} onValue={(timezone) => edit({ timezone })} />
        </div>
      )}
    </>
  );
}

function MessageFields({ trigger, onChange }: Editing<"message">) {
  return (
    <>
      <Field label="Pattern" hint="A regular expression, which is looked for in each message that you send.">
        <Text
          {...VERBATIM}
          required
          maxLength={1000}
          className={parts.mono}
          value={trigger.pattern}
          onValue={(pattern) => onChange({ ...trigger, pattern })}
        />
      </Field>
      <Checkbox
        label="Give such a message no other answer"
        checked={!!trigger.consume}
        onChange={({ target }) => onChange({ ...trigger, consume: target.checked })}
      />
    </>
  );
}

function EventFields({ trigger, onChange }: Editing<"event">) {
  const list = useId();
  return (
    <>
      <Field
        label="Event"
        hint="One of Turnkeep’s, or your own: small letters, digits, dots, dashes and underscores."
      >
        <Text
          {...VERBATIM}
          required
          list={list}
          pattern="[a-z][a-z0-9_.\-]{0,99}"
          value={trigger.event}
          onValue={(event) => onChange({ ...trigger, event })}
        />
      </Field>
      <datalist id={list}>
        {EVENTS.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
