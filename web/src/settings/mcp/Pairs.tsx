import { Plus, X } from "lucide-react";
import { Group, Secret, Text, VERBATIM } from "../../forms/controls";
import styles from "../../forms/parts.module.css";
import { Button, IconButton } from "../../ui/Button";

export type Pair = [name: string, value: string];

interface Props {
  label: string;
  noun: string;
  example: string;
  stored?: string[];
  /** Undefined while those that are stored stay as they are. */
  value: Pair[] | undefined;
  onValue: (value: Pair[]) => void;
}

/** Names with secret values. They are stored together, so to change one is to give them all again. */
export function Pairs({ label, noun, example, stored = [], value, onValue }: Props) {
  if (!value && stored.length) {
    return (
      <Group label={label} hint="Their values are stored encrypted. To change one, you enter them all again.">
        <div className={styles.line}>
          <code className={styles.aside}>{stored.join(", ")}</code>
          <Button onClick={() => onValue(stored.map((name) => [name, ""]))}>Replace</Button>
        </div>
      </Group>
    );
  }

  const pairs = value ?? [];
  const put = (index: number, pair: Pair) => onValue(pairs.map((each, at) => (at === index ? pair : each)));
  return (
    <Group label={label}>
      {pairs.map(([name, secret], index) => (
        <div key={index} className={styles.pair}>
          <Text
            {...VERBATIM}
            required
            autoFocus={!name}
            aria-label={`Name of ${noun} ${index + 1}`}
            placeholder={example}
            value={name}
            onValue={(typed) => put(index, [typed.trim(), secret])}
          />
          <Secret
            required
            aria-label={`Value of ${noun} ${index + 1}`}
            placeholder="Value"
            value={secret}
            onValue={(typed) => put(index, [name, typed])}
          />
          <IconButton
            label={`Remove ${noun} ${index + 1}`}
            icon={X}
            onClick={() => onValue(pairs.filter((_, at) => at !== index))}
          />
        </div>
      ))}
      <Button icon={Plus} onClick={() => onValue([...pairs, ["", ""]])}>
        Add {noun}
      </Button>
    </Group>
  );
}
