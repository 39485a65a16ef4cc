/** A schedule's fields. The presets and the cron line are two views of one value. */

import type { Schemas } from "@turnkeep/client";
import { Text, VERBATIM } from "../../forms/controls";
import styles from "../../forms/parts.module.css";
import { Field, Select } from "../../ui/Field";
import { useZone } from "../parts";
import parts from "../parts.module.css";
import { DAYS, hasTime, lineOf, presetOf, REPEATS, USUAL, WEEKDAYS, type Preset } from "./cron";

type Cron = Schemas["CronTrigger"];

export function CronFields({ trigger, onChange }: { trigger: Cron; onChange: (trigger: Cron) => void }) {
  const preset = presetOf(trigger.cron);
  const edit = (fields: Partial<Preset>) =>
    onChange({ ...trigger, cron: lineOf({ ...(preset ?? USUAL), ...fields }) });
  return (
    <>
      <div className={styles.columns}>
        <Field label="Repeat">
          <Select
            value={preset?.repeat ?? ""}
            onChange={({ target }) => edit({ repeat: target.value as Preset["repeat"] })}
          >
            {!preset && <option value="">As the cron line says</option>}
            {Object.entries(REPEATS).map(([repeat, label]) => (
              <option key={repeat} value={repeat}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        {preset?.repeat === "weekly" && (
          <Field label="Day of the week">
            <Select value={preset.weekday} onChange={({ target }) => edit({ weekday: target.value })}>
              {WEEKDAYS.map((name, index) => (
                <option key={name} value={index}>
                  {name}
                </option>
              ))}
            </Select>
          </Field>
        )}
        {preset?.repeat === "monthly" && (
          <Field label="Day of the month">
            <Select value={preset.day} onChange={({ target }) => edit({ day: target.value })}>
              {DAYS.map((day) => (
                <option key={day} value={day}>
                  {day === "L" ? "The last" : day}
                </option>
              ))}
            </Select>
          </Field>
        )}
        {preset && hasTime(preset) && (
          <Field label="Time">
            <Text type="time" required value={preset.time} onValue={(time) => time && edit({ time })} />
          </Field>
        )}
      </div>
      <div className={styles.columns}>
        <Field label="Cron line" hint="Minute, hour, day, month and weekday.">
          <Text
            {...VERBATIM}
            required
            className={parts.mono}
            value={trigger.cron}
            onValue={(cron) => onChange({ ...trigger, cron })}
          />
        </Field>
        <ZoneField value={trigger.timezone} onValue={(timezone) => onChange({ ...trigger, timezone })} />
      </div>
    </>
  );
}

export function ZoneField({ value, onValue }: { value?: string | null; onValue: (zone: string) => void }) {
  const own = useZone();
  const zones = new Set([own, value ?? own, "UTC", ...Intl.supportedValuesOf("timeZone")]);
  return (
    <Field label="Time zone">
      <Select value={value ?? own} onChange={({ target }) => onValue(target.value)}>
        {[...zones].sort().map((zone) => (
          <option key={zone} value={zone}>
            {zone.replaceAll("_", " ")}
          </option>
        ))}
      </Select>
    </Field>
  );
}
