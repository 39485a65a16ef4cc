/** Controls that the forms share. Each tells of its value, and not of an event. */

import { useId, useState, type ComponentProps, type ReactNode } from "react";
import { CopyButton } from "../ui/Button";
import { Checkbox, Input, TextArea } from "../ui/Field";
import styles from "./controls.module.css";

export type Control<Tag extends "input" | "select" | "textarea", Value> = Omit<
  ComponentProps<Tag>,
  "value" | "onChange"
> & {
  value: Value;
  onValue: (value: Value) => void;
};

/** For names, addresses and keys, which a phone or a password manager should leave alone. */
export const VERBATIM = { autoComplete: "off", autoCapitalize: "off", spellCheck: false };

export function Text({ onValue, ...rest }: Control<"input", string>) {
  return <Input onChange={(event) => onValue(event.target.value)} {...rest} />;
}

/** A stored secret stands in it redacted, and typing replaces all of that. */
export function Secret(props: Control<"input", string>) {
  return (
    <Text type="password" autoComplete="new-password" onFocus={(event) => event.target.select()} {...props} />
  );
}

export function Amount({ value, onValue, ...rest }: Control<"input", number | null>) {
  return (
    <Input
      type="number"
      step="any"
      value={value ?? ""}
      onChange={(event) => onValue(event.target.value ? event.target.valueAsNumber : null)}
      {...rest}
    />
  );
}

/** A list, one item a line. Blank lines and outer spaces are left out of the value, but not taken from the typist. */
export function Lines({ value, onValue, ...rest }: Control<"textarea", string[]>) {
  const [typed, setTyped] = useState("");
  const items = (text: string) =>
    text
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  return (
    <TextArea
      className={styles.lines}
      {...VERBATIM}
      value={isSame(items(typed), value) ? typed : value.join("\n")}
      onChange={({ target }) => {
        setTyped(target.value);
        onValue(items(target.value));
      }}
      {...rest}
    />
  );
}

export function Group({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }) {
  return (
    <fieldset className={styles.group}>
      <legend>{label}</legend>
      {hint && <small>{hint}</small>}
      <div>{children}</div>
    </fieldset>
  );
}

export function Copyable({ label, text }: { label: string; text: string }) {
  return (
    <Group label={label}>
      <div className={styles.copyable}>
        <code>{text}</code>
        <CopyButton text={text} label={`Copy the ${label.toLowerCase()}`} data-autofocus />
      </div>
    </Group>
  );
}

interface ChoicesProps {
  /** Values and their labels. */
  options: [string, string][];
  value: string[];
  onValue: (value: string[]) => void;
  empty?: ReactNode;
}

/** What is chosen and not on offer, such as a pattern or something since removed, is shown too. */
export function Choices({ options, value, onValue, empty }: ChoicesProps) {
  const [first] = useState(value);
  const labels = new Map(options);
  const all = [...new Set([...labels.keys(), ...first, ...value])];
  if (!all.length) return <p className="muted">{empty}</p>;
  return (
    <div className={styles.choices}>
      {all.map((each) => (
        <Checkbox
          key={each}
          label={labels.get(each) ?? each}
          checked={value.includes(each)}
          onChange={({ target }) =>
            onValue(target.checked ? [...value, each] : value.filter((other) => other !== each))
          }
        />
      ))}
    </div>
  );
}

interface SegmentsProps<Value extends string> {
  label: string;
  options: Record<Value, string>;
  value: Value;
  onValue: (value: Value) => void;
}

export function Segments<Value extends string>({ label, options, value, onValue }: SegmentsProps<Value>) {
  const name = useId();
  return (
    <div role="radiogroup" aria-label={label} className={styles.segments}>
      {(Object.keys(options) as Value[]).map((each) => (
        <label key={each}>
          <input type="radio" name={name} checked={each === value} onChange={() => onValue(each)} />
          {options[each]}
        </label>
      ))}
    </div>
  );
}

export const isSame = (one: unknown, other: unknown) => JSON.stringify(one) === JSON.stringify(other);

/** The entries of a draft that differ from what is saved. */
export function changed<Fields extends object>(draft: Partial<Fields>, saved: Fields): Partial<Fields> {
  const entries = Object.entries(draft).filter(
    ([name, value]) => !isSame(value, saved[name as keyof Fields]),
  );
  return Object.fromEntries(entries) as Partial<Fields>;
}
