import { useState } from "react";
import { Text, VERBATIM } from "../forms/controls";
import { FormDialog } from "../forms/FormDialog";
import { Field } from "../ui/Field";

interface Props {
  title: string;
  hint: string;
  save: (name: string) => Promise<unknown>;
  onClose: () => void;
}

/** Makes something that has only a name. */
export function NameDialog({ hint, save, ...dialog }: Props) {
  const [name, setName] = useState("");
  return (
    <FormDialog {...dialog} action="Create" save={() => save(name)}>
      <Field label="Name" hint={hint}>
        <Text {...VERBATIM} data-autofocus required maxLength={200} value={name} onValue={setName} />
      </Field>
    </FormDialog>
  );
}
