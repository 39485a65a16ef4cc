/** Adds or edits an MCP server. The API never shows a secret again, so one that is not touched is not sent. */

import type { Schemas } from "@turnkeep/client";
import { useState } from "react";
import { api } from "../../api/client";
import { refresh } from "../../api/queries";
import { Amount, Group, Lines, Secret, Segments, Text, VERBATIM } from "../../forms/controls";
import { FormDialog } from "../../forms/FormDialog";
import { More } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { Checkbox, Field } from "../../ui/Field";
import { Pairs, type Pair } from "./Pairs";

type Fields = Schemas["McpServerFields"];

interface Props {
  server?: Schemas["McpServer"];
  onSaved: (name: string) => void;
  onClose: () => void;
}

const WAYS = { url: "At an address", command: "A program" };
const NO_CLIENT = { issuer: "", client_id: "", client_secret: "" };

export function McpDialog({ server, onSaved, onClose }: Props) {
  const setup = server?.setup;
  const [name, setName] = useState(server?.name ?? "");
  const [way, setWay] = useState<keyof typeof WAYS>(setup?.command ? "command" : "url");
  const [draft, setDraft] = useState<Fields>({});
  const [env, setEnv] = useState<Pair[]>();
  const [typedHeaders, setHeaders] = useState<Pair[]>();
  const [client, setClient] = useState(setup?.oauth_client_id ? undefined : NO_CLIENT);
  const shown = { description: server?.description, ...setup, ...draft };
  const edit = (fields: Fields) => setDraft({ ...draft, ...fields });

  // Stored headers are keys to one service, and do not follow the address to another.
  const hasMoved = originOf(shown.url) !== originOf(setup?.url);
  const headers =
    typedHeaders ?? (hasMoved ? setup?.header_names.map((name): Pair => [name, ""]) : undefined);

  async function save() {
    const oauth =
      client && (client.client_id ? { ...client, client_secret: client.client_secret || null } : null);
    const body: Fields =
      way === "url"
        ? { ...draft, headers: table(headers), oauth, command: null, args: [], env: {} }
        : {
            ...draft,
            command: shown.command?.trim(),
            env: table(env),
            url: null,
            headers: {},
            oauth: null,
          };
    await (server
      ? api.PATCH("/mcp-servers/{name}", { params: { path: { name } }, body })
      : api.POST("/mcp-servers", { body: { ...body, name } }));
    await refresh("mcp-servers");
    onClose();
    onSaved(name);
  }

  return (
    <FormDialog
      title={server ? `Edit ${name}` : "Add an MCP server"}
      action="Save and test"
      save={save}
      onClose={onClose}
    >
      {!server && (
        <Field label="Name" hint="Letters, digits and hyphens. Its tools’ names begin with it.">
          <Text
            {...VERBATIM}
            data-autofocus
            required
            pattern="[a-z][a-z0-9\-]{0,31}"
            placeholder="tracker"
            value={name}
            onValue={(typed) => setName(typed.toLowerCase().replace(/[ _]/g, "-"))}
          />
        </Field>
      )}
      <Field label="Description">
        <Text
          placeholder="Optional"
          maxLength={1000}
          value={shown.description ?? ""}
          onValue={(description) => edit({ description })}
        />
      </Field>
      <Segments label="How it is reached" options={WAYS} value={way} onValue={setWay} />
      {way === "url" ? (
        <>
          <Field label="Address" hint="If it needs a sign-in, each user is asked for theirs in the chat.">
            <Text
              {...VERBATIM}
              type="url"
              required
              placeholder="https://tracker.example/mcp"
              value={shown.url ?? ""}
              onValue={(url) => edit({ url })}
            />
          </Field>
          <Pairs
            label="Headers"
            noun="header"
            example="Authorization"
            stored={setup?.header_names}
            value={headers}
            onValue={setHeaders}
          />
        </>
      ) : (
        <>
          <Field label="Command" hint="The program alone. It runs on the server, in no sandbox.">
            <Text
              {...VERBATIM}
              required
              placeholder="uvx"
              value={shown.command ?? ""}
              onValue={(command) => edit({ command })}
            />
          </Field>
          <Field label="Arguments" hint="One on each line, without quotes.">
            <Lines
              placeholder="mcp-server-time"
              value={shown.args ?? []}
              onValue={(args) => edit({ args })}
            />
          </Field>
          <Pairs
            label="Environment"
            noun="variable"
            example="API_KEY"
            stored={setup?.env_names}
            value={env}
            onValue={setEnv}
          />
        </>
      )}
      <Checkbox
        label="Trust it"
        hint="Its tools run without anyone’s approval."
        checked={shown.trusted ?? false}
        onChange={({ target }) => edit({ trusted: target.checked })}
      />
      <More label="Advanced">
        <Field
          label="Trusted tools"
          hint="These run without approval. One on each line, as the server names them."
        >
          <Lines value={shown.trusted_tools ?? []} onValue={(trusted_tools) => edit({ trusted_tools })} />
        </Field>
        <div className={styles.columns}>
          <Field label="Seconds for a call">
            <Amount
              placeholder={String(setup?.timeout ?? 60)}
              min={0}
              value={shown.timeout ?? null}
              onValue={(seconds) => edit({ timeout: seconds ?? undefined })}
            />
          </Field>
          <Field label="Seconds to start">
            <Amount
              placeholder={String(setup?.start_timeout ?? 30)}
              min={0}
              value={shown.start_timeout ?? null}
              onValue={(seconds) => edit({ start_timeout: seconds ?? undefined })}
            />
          </Field>
        </div>
        {way === "url" && (
          <Group label="OAuth client" hint="Only for a service at which Turnkeep cannot register by itself.">
            {client ? (
              <Client value={client} onValue={setClient} />
            ) : (
              <div className={styles.line}>
                <code className={styles.aside}>{setup?.oauth_client_id}</code>
                <Button onClick={() => setClient(NO_CLIENT)}>Replace or remove</Button>
              </div>
            )}
          </Group>
        )}
      </More>
    </FormDialog>
  );
}

function Client({ value, onValue }: { value: typeof NO_CLIENT; onValue: (value: typeof NO_CLIENT) => void }) {
  const isBegun = Object.values(value).some(Boolean);
  return (
    <div className={styles.stack}>
      <Field label="Issuer">
        <Text
          {...VERBATIM}
          type="url"
          required={isBegun}
          value={value.issuer}
          onValue={(issuer) => onValue({ ...value, issuer })}
        />
      </Field>
      <Field label="Client ID">
        <Text
          {...VERBATIM}
          required={isBegun}
          value={value.client_id}
          onValue={(id) => onValue({ ...value, client_id: id.trim() })}
        />
      </Field>
      <Field label="Client secret">
        <Secret
          value={value.client_secret}
          onValue={(secret) => onValue({ ...value, client_secret: secret.trim() })}
        />
      </Field>
    </div>
  );
}

const originOf = (address?: string | null) => address?.trim().split(/[/?#]/, 3).join("/");

const table = (pairs?: Pair[]) =>
  pairs && Object.fromEntries(pairs.map(([name, value]) => [name, value.trim()]));
