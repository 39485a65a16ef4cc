/** The list of hooks. Its changes are saved with the rest of the page. */

import type { Schemas } from "@turnkeep/client";
import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { createPortal } from "react-dom";
import { Segments } from "../../forms/controls";
import { More, Submit } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button, IconButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, Field } from "../../ui/Field";
import { Row, Rows } from "../../ui/Page";
import type { Table } from "../config";
import { Marks } from "../marks";
import { Control } from "./Control";
import type { Schema } from "./schema";

export type Hook = Table & Partial<Record<"on" | "name" | "pattern" | "function" | "url", string | null>>;

const KINDS = { reject: "Reject", replace: "Replace", function: "Function", url: "Webhook" };
const FIELDS = {
  reject: { pattern: "Regular expression", reject: "Reason to show" },
  replace: { pattern: "Regular expression", replace: "Replacement" },
  function: { function: "Python function, as module:name" },
  url: { url: "Address", secret: "Secret to sign with" },
};
const OF_ANY_KIND = { pattern: null, reject: null, replace: null, function: null, url: null, secret: null };

type Kind = keyof typeof KINDS;

const kindOf = (hook: Hook) =>
  (Object.keys(KINDS) as Kind[]).find((kind) => typeof hook[kind] === "string") ?? "reject";

interface Props {
  schema: Schema;
  state?: Schemas["SettingState"];
  isEdited: boolean;
  value: Hook[];
  onValue: (value: Hook[]) => void;
}

export function Hooks({ schema, state, isEdited, value: hooks, onValue }: Props) {
  const [editing, setEditing] = useState<number>();
  const disabled = !state?.editable;
  const put = (index: number, ...hook: Hook[]) =>
    onValue([...hooks.slice(0, index), ...hook, ...hooks.slice(index + 1)]);

  return (
    <>
      {hooks.length ? (
        <Rows label="Hooks">
          {hooks.map((hook, index) => {
            const name = hook.name ?? `Hook ${index + 1}`;
            return (
              <Row
                key={index}
                title={name}
                detail={
                  <>
                    {KINDS[kindOf(hook)]} on {hook.on?.replace("_", " ")}:{" "}
                    <code>{hook.pattern ?? hook.function ?? hook.url}</code>
                  </>
                }
              >
                <IconButton
                  label={`Edit ${name}`}
                  icon={Pencil}
                  disabled={disabled}
                  onClick={() => setEditing(index)}
                />
                <IconButton
                  label={`Remove ${name}`}
                  icon={Trash2}
                  disabled={disabled}
                  onClick={() => put(index)}
                />
              </Row>
            );
          })}
        </Rows>
      ) : (
        <p className="muted">
          A hook checks each prompt, response or tool call, and passes, rewrites or rejects it. There are
          none.
        </p>
      )}
      <div className={styles.line}>
        <Button icon={Plus} disabled={disabled} onClick={() => setEditing(hooks.length)}>
          Add hook
        </Button>
        <Marks state={state} isEdited={isEdited} />
      </div>
      {editing !== undefined &&
        // A dialog is a form, and cannot stand inside the page's.
        createPortal(
          <HookDialog
            schema={schema}
            stored={hooks[editing]}
            onDone={(hook) => put(editing, hook)}
            onClose={() => setEditing(undefined)}
          />,
          document.body,
        )}
    </>
  );
}

interface DialogProps {
  schema: Schema;
  stored?: Hook;
  onDone: (hook: Hook) => void;
  onClose: () => void;
}

function HookDialog({ schema, stored, onDone, onClose }: DialogProps) {
  const [hook, setHook] = useState<Hook>(stored ?? { on: "prompt" });
  const [kind, setKind] = useState(kindOf(hook));

  const field = (name: string, label: string, required = false) => {
    const own = schema.properties?.[name] ?? {};
    return (
      <Field key={name} label={label} hint={own.description}>
        <Control
          schema={own}
          required={required}
          value={name in hook ? hook[name] : own.default}
          onValue={(value) => setHook({ ...hook, [name]: value })}
        />
      </Field>
    );
  };

  function submit() {
    const own = Object.fromEntries(Object.keys(FIELDS[kind]).map((name) => [name, hook[name] ?? null]));
    // A replacement may be empty, to take the match out.
    onDone({ ...hook, ...OF_ANY_KIND, ...own, [kind]: hook[kind] ?? "" });
    onClose();
  }

  const actions = <Submit label="Done" onCancel={onClose} />;
  return (
    <Dialog
      title={stored ? "Edit the hook" : "Add a hook"}
      actions={actions}
      onClose={onClose}
      onSubmit={submit}
    >
      <div className={styles.columns}>
        {field("name", "Name")}
        {field("on", "Runs on")}
      </div>
      {hook.on === "tool" && field("tools", "Tools")}
      <Segments label="What it does" options={KINDS} value={kind} onValue={setKind} />
      {Object.entries(FIELDS[kind]).map(([name, label]) =>
        field(name, label, name !== "replace" && name !== "secret"),
      )}
      <More label="Advanced">
        <div className={styles.columns}>
          {field("priority", "Priority")}
          {field("timeout", "Seconds that it may take")}
        </div>
        <Checkbox
          label="Optional"
          hint={schema.properties?.optional?.description}
          checked={Boolean(hook.optional)}
          onChange={({ target }) => setHook({ ...hook, optional: target.checked })}
        />
      </More>
    </Dialog>
  );
}
