import { useMutation, useQuery } from "@tanstack/react-query";
import { every } from "@turnkeep/client";
import { KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { refresh } from "../api/queries";
import { Secret, Text, VERBATIM } from "../forms/controls";
import { Problem, Section, SHOWS_ERROR, Submit, Vacant } from "../forms/layout";
import { Button, IconButton } from "../ui/Button";
import { confirm, Dialog } from "../ui/Dialog";
import { Checkbox, Field, TextArea } from "../ui/Field";
import { ago } from "../ui/format";
import { Row, Rows } from "../ui/Page";
import { Loaded, Notice } from "../ui/States";

export function Secrets() {
  const secrets = useQuery({
    queryKey: ["secrets"],
    queryFn: () => every((query) => api.GET("/secrets", { params: { query } })),
  });
  const [editing, setEditing] = useState<{ name?: string }>();
  const remove = useMutation({
    mutationFn: (name: string) => api.DELETE("/secrets/{name}", { params: { path: { name } } }),
    onSettled: () => refresh("secrets"),
  });

  async function askToRemove(name: string) {
    const body = "A tool that needs it will ask you for it again.";
    if (await confirm({ title: `Delete ${name}?`, body, action: "Delete", danger: true }))
      remove.mutate(name);
  }

  return (
    <Section
      title="Secrets"
      about="Keys and passwords for your tools. They are stored encrypted, and never shown to you or to a model."
      action={
        <Button icon={Plus} onClick={() => setEditing({})}>
          Add secret
        </Button>
      }
    >
      <Loaded query={secrets}>
        {(all) =>
          all.length ? (
            <Rows label="Secrets">
              {all.map(({ name, updated_at }) => (
                <Row
                  key={name}
                  lead={<KeyRound />}
                  title={<code>{name}</code>}
                  detail={`Set ${ago(updated_at)}`}
                >
                  <IconButton label={`Replace ${name}`} icon={Pencil} onClick={() => setEditing({ name })} />
                  <IconButton label={`Delete ${name}`} icon={Trash2} onClick={() => askToRemove(name)} />
                </Row>
              ))}
            </Rows>
          ) : (
            <Vacant icon={KeyRound} title="No secrets yet">
              When a tool needs one, the agent asks you for it. You can also add one ahead of time.
            </Vacant>
          )
        }
      </Loaded>
      {editing && (
        <SecretDialog
          stored={editing.name}
          taken={secrets.data?.map((each) => each.name) ?? []}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Section>
  );
}

function SecretDialog({ stored, taken, onClose }: { stored?: string; taken: string[]; onClose: () => void }) {
  const [name, setName] = useState(stored ?? "");
  const [value, setValue] = useState("");
  const [hasLines, setHasLines] = useState(false);
  const save = useMutation({
    mutationFn: () => api.PUT("/secrets/{name}", { params: { path: { name } }, body: { value } }),
    meta: SHOWS_ERROR,
    onSuccess: () => refresh("secrets").then(onClose),
    gcTime: 0,
  });

  const actions = <Submit busy={save.isPending} onCancel={onClose} />;
  return (
    <Dialog
      title={stored ? `Replace ${stored}` : "Add a secret"}
      actions={actions}
      onClose={onClose}
      onSubmit={save.mutate}
    >
      {!stored && (
        <Field label="Name" hint="The name by which a tool asks for it: letters, digits, dots, - and _.">
          <Text
            {...VERBATIM}
            data-autofocus
            required
            pattern="[A-Za-z_][A-Za-z0-9_.\-]{0,127}"
            placeholder="github_token"
            value={name}
            onValue={(typed) => setName(typed.trim())}
          />
        </Field>
      )}
      {!stored && save.isIdle && taken.includes(name) && (
        <Notice tone="warning">This replaces the one that is stored.</Notice>
      )}
      <Field label="Value">
        {hasLines ? (
          <TextArea {...VERBATIM} required value={value} onChange={({ target }) => setValue(target.value)} />
        ) : (
          <Secret
            data-autofocus
            required
            value={value}
            onValue={setValue}
            onPaste={(event) => {
              // A field of one line would silently drop a private key's line ends.
              const pasted = event.clipboardData.getData("text").trim();
              if (!pasted.includes("\n")) return;
              event.preventDefault();
              setValue(pasted);
              setHasLines(true);
            }}
          />
        )}
      </Field>
      <Checkbox
        label="It has several lines"
        checked={hasLines}
        onChange={({ target }) => setHasLines(target.checked)}
      />
      <Problem error={save.error} />
    </Dialog>
  );
}
