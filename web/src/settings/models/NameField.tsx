import { useEffect, useRef } from "react";
import { Text, VERBATIM } from "../../forms/controls";
import { Field } from "../../ui/Field";

interface Props {
  hint: string;
  placeholder?: string;
  taken: string[];
  value: string;
  onValue: (value: string) => void;
}

/** The name of a new provider or profile. One that is taken is refused here, since a patch would replace its owner. */
export function NameField({ hint, taken, value, onValue, placeholder }: Props) {
  const input = useRef<HTMLInputElement>(null);
  const problem = taken.includes(value) ? "This name is taken." : "";
  useEffect(() => input.current?.setCustomValidity(problem), [problem]);

  return (
    <Field label="Name" hint={problem || hint}>
      <Text
        {...VERBATIM}
        ref={input}
        data-autofocus
        required
        pattern="[a-z0-9][a-z0-9_\-]{0,39}"
        title="Letters from a to z, digits, - and _"
        placeholder={placeholder}
        value={value}
        onValue={(typed) => onValue(typed.toLowerCase().replaceAll(" ", "-"))}
      />
    </Field>
  );
}
