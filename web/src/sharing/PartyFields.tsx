/** Names whom something is to be shared with. */

import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { useMe } from "../api/rights";
import { Text, VERBATIM } from "../forms/controls";
import { Field, Select } from "../ui/Field";
import { colleagues, groups } from "./queries";
import styles from "./Sharing.module.css";

const KINDS = {
  user: "A user",
  group: "A group",
  everyone: "Everyone in your tenant",
  tenant: "Another tenant",
};

export interface Party {
  kind: keyof typeof KINDS;
  name: string;
}

export function PartyFields({
  value: { kind, name },
  onValue,
}: {
  value: Party;
  onValue: (party: Party) => void;
}) {
  const listId = useId();
  const { id } = useMe();
  const known = {
    user: useQuery(colleagues).data?.filter((each) => each.id !== id),
    group: useQuery(groups).data,
    tenant: [],
  };

  return (
    <div className={styles.party}>
      <Field label="With">
        <Select
          value={kind}
          onChange={({ target }) => onValue({ kind: target.value as Party["kind"], name: "" })}
        >
          {Object.entries(KINDS).map(([each, label]) => (
            <option key={each} value={each}>
              {label}
            </option>
          ))}
        </Select>
      </Field>
      {kind !== "everyone" && (
        <>
          <Field label="Name">
            <Text
              {...VERBATIM}
              data-autofocus
              required
              list={listId}
              value={name}
              onValue={(typed) => onValue({ kind, name: typed })}
            />
          </Field>
          <datalist id={listId}>
            {known[kind]?.map((each) => (
              <option key={each.id} value={each.name} />
            ))}
          </datalist>
        </>
      )}
    </div>
  );
}
