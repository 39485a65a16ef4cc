/** A setting that is a table of named entries, such as prices by model. It is saved with the rest of the page. */

import type { Schemas } from "@turnkeep/client";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { createPortal } from "react-dom";
import { Group, Text, VERBATIM } from "../../forms/controls";
import { Problem, Prose, Submit } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button, IconButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, Field } from "../../ui/Field";
import { Row, Rows } from "../../ui/Page";
import type { Table } from "../config";
import { Marks } from "../marks";
import { Control } from "./Control";
import { labelOf, type Entry, type Schema } from "./schema";

/** As in a merge patch, null takes a saved entry out. */
export type Entries = Record<string, Table | null>;

interface Props {
  entry: Entry;
  state?: Schemas["SettingState"];
  isEdited: boolean;
  saved: Entries;
  value: Entries;
  onValue: (value: Entries) => void;
}

export function Named({ entry: { label, schema }, state, isEdited, saved, value, onValue }: Props) {
  const [editing, setEditing] = useState<{ name?: string }>();
  const disabled = !state?.editable;
  const present = new Map(
    Object.entries(value).flatMap(([name, fields]) => (fields ? [[name, fields]] : [])),
  );
  const each = schema.additionalProperties ?? {};

  function remove(name: string) {
    const kept = Object.entries({ ...value, [name]: null }).filter(
      ([key, fields]) => fields || Object.hasOwn(saved, key),
    );
    onValue(Object.fromEntries(kept));
  }

  return (
    <Group label={label} hint={<Prose text={schema.description ?? ""} />}>
      <div className={styles.stack}>
        {present.size > 0 && (
          <Rows label={label}>
            {[...present].map(([name, fields]) => (
              <Row key={name} title={name} detail={summary(each, fields)}>
                <IconButton
                  label={`Edit ${name}`}
                  icon={Pencil}
                  disabled={disabled}
                  onClick={() => setEditing({ name })}
                />
                <IconButton
                  label={`Remove ${name}`}
                  icon={Trash2}
                  disabled={disabled}
                  onClick={() => remove(name)}
                />
              </Row>
            ))}
          </Rows>
        )}
        <div className={styles.line}>
          <Button icon={Plus} disabled={disabled} onClick={() => setEditing({})}>
            Add
          </Button>
          <Marks state={state} isEdited={isEdited} />
        </div>
      </div>
      {editing &&
        // A dialog is a form, and cannot stand inside the page's.
        createPortal(
          <EntryDialog
            title={editing.name ?? label}
            about={schema.description}
            schema={each}
            present={present}
            stored={editing.name}
            onDone={(name, fields) => onValue({ ...value, [name]: fields })}
            onClose={() => setEditing(undefined)}
          />,
          document.body,
        )}
    </Group>
  );
}

const written = (value: unknown) =>
  typeof value === "number"
    ? value.toLocaleString("en", { maximumFractionDigits: 6 })
    : [value].flat().join(", ");

function summary({ properties = {} }: Schema, fields: Table): string {
  const said = Object.entries(properties).flatMap(([name, { format }]) => {
    const value = fields[name] ?? "";
    if (format === "password" || value === false || !String(value)) return [];
    return value === true ? labelOf(name) : `${labelOf(name)}: ${written(value)}`;
  });
  return said.join(" · ");
}

interface DialogProps {
  title: string;
  about?: string;
  schema: Schema;
  present: Map<string, Table>;
  stored?: string;
  onDone: (name: string, fields: Table) => void;
  onClose: () => void;
}

function EntryDialog({ title, about = "", schema, present, stored, onDone, onClose }: DialogProps) {
  const properties = Object.entries(schema.properties ?? {});
  const [name, setName] = useState(stored ?? "");
  // Every field is named, so that nothing is left over from an entry of this name that was just removed.
  const [fields, setFields] = useState<Table>(
    present.get(name) ?? Object.fromEntries(properties.map(([key]) => [key, null])),
  );
  const isTaken = !stored && present.has(name.trim());

  function submit() {
    if (isTaken) return;
    onDone(name.trim(), fields);
    onClose();
  }

  function field([key, own]: [string, Schema]) {
    const hint = own.description && <Prose text={own.description} />;
    const set = (value: unknown) => setFields({ ...fields, [key]: value });
    return own.type === "boolean" ? (
      <Checkbox
        key={key}
        label={labelOf(key)}
        hint={hint}
        checked={Boolean(fields[key])}
        onChange={({ target }) => set(target.checked)}
      />
    ) : (
      <Field key={key} label={labelOf(key)} hint={hint}>
        <Control schema={own} required={schema.required?.includes(key)} value={fields[key]} onValue={set} />
      </Field>
    );
  }

  return (
    <Dialog
      title={title}
      actions={<Submit label="Done" onCancel={onClose} />}
      onClose={onClose}
      onSubmit={submit}
    >
      {!stored && (
        <Field label="Name" hint={<Prose text={about} />}>
          <Text {...VERBATIM} data-autofocus required pattern=".*\S.*" value={name} onValue={setName} />
        </Field>
      )}
      <Problem error={isTaken ? { message: "There is one of this name already." } : null} />
      {schema.description && <p className="muted">{schema.description}</p>}
      {properties.map(field)}
    </Dialog>
  );
}
