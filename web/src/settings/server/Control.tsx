import { Amount, Lines, Secret, Text, VERBATIM } from "../../forms/controls";
import type { Labelled } from "../../forms/layout";
import { Select } from "../../ui/Field";
import { Switch } from "../../ui/Switch";
import type { Schema } from "./schema";

interface Props extends Partial<Labelled> {
  schema: Schema;
  disabled?: boolean;
  required?: boolean;
  value: unknown;
  /** Null stands for the default. */
  onValue: (value: unknown) => void;
}

/** The control that suits a setting's type. */
export function Control({ schema, value, onValue, ...rest }: Props) {
  if (schema.enum) {
    return (
      <Select {...rest} value={String(value)} onChange={({ target }) => onValue(target.value)}>
        {schema.enum.map((each) => (
          <option key={each} value={each}>
            {each.replaceAll("_", " ")}
          </option>
        ))}
      </Select>
    );
  }

  const placeholder = String(schema.default ?? "Not set");
  switch (schema.type) {
    case "boolean":
      return <Switch {...rest} checked={Boolean(value)} onChange={({ target }) => onValue(target.checked)} />;
    case "array":
      return (
        <Lines {...rest} placeholder="One on each line" value={(value ?? []) as string[]} onValue={onValue} />
      );
    case "integer":
    case "number":
      return (
        <Amount
          {...rest}
          placeholder={placeholder}
          min={schema.minimum}
          max={schema.maximum}
          step={schema.type === "integer" ? 1 : "any"}
          value={value as number | null}
          onValue={onValue}
        />
      );
    default: {
      const text = {
        ...rest,
        placeholder,
        value: String(value ?? ""),
        onValue: (typed: string) => onValue(typed || null),
      };
      return schema.format === "password" ? <Secret {...text} /> : <Text {...VERBATIM} {...text} />;
    }
  }
}
