/** Makes a key, and shows it for the one time that the server tells it. */

import { useMutation } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { useState } from "react";
import { api, body } from "../../api/client";
import { refresh } from "../../api/queries";
import { allows, outranks, useMe, type Scope } from "../../api/rights";
import { Copyable, Group, Text } from "../../forms/controls";
import { Problem, SHOWS_ERROR, Submit } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, Field, Select } from "../../ui/Field";
import { calendarDay } from "../../ui/format";
import { Notice } from "../../ui/States";
import { RolePicker } from "../pickers";
import { SCOPES } from "./scopes";

export type Holder = Pick<Schemas["User"], "id" | "role">;

const DAY_SECONDS = 86_400;
const LIFETIMES = {
  "In 1 day": 1,
  "In 7 days": 7,
  "In 30 days": 30,
  "In 90 days": 90,
  "In a year": 365,
  Never: 0,
};

export function NewKey({ holder, onClose }: { holder: Holder; onClose: () => void }) {
  const maker = useMe();
  const highest = outranks(holder.role, maker.role) ? maker.role : holder.role;
  const [name, setName] = useState("");
  const [days, setDays] = useState(90);
  const [role, setRole] = useState(highest);
  const [chosen, setChosen] = useState<Scope[] | null>(null);

  const offered = (Object.keys(SCOPES) as Scope[]).filter((scope) => allows({ ...maker, role }, scope));
  const scopes = chosen && offered.filter((scope) => chosen.includes(scope));
  const create = useMutation({
    mutationFn: () => {
      const expires_in = days * DAY_SECONDS || null;
      return body(api.POST("/keys", { body: { user_id: holder.id, name, role, scopes, expires_in } }));
    },
    meta: SHOWS_ERROR,
    onSuccess: () => refresh("keys"),
    gcTime: 0,
  });
  if (create.data) return <Created made={create.data} onClose={onClose} />;

  const actions = <Submit label="Create" busy={create.isPending} onCancel={onClose} />;
  return (
    <Dialog title="New key" actions={actions} onClose={onClose} onSubmit={create.mutate}>
      <Field label="Name">
        <Text
          data-autofocus
          required
          maxLength={200}
          placeholder="What it is for"
          value={name}
          onValue={setName}
        />
      </Field>
      <div className={styles.columns}>
        <Field label="Expires">
          <Select value={days} onChange={({ target }) => setDays(Number(target.value))}>
            {Object.entries(LIFETIMES).map(([label, each]) => (
              <option key={each} value={each}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        {highest !== "member" && (
          <Field label="Role">
            <RolePicker highest={highest} value={role} onValue={setRole} />
          </Field>
        )}
      </div>
      <Checkbox
        label="Limit it to some scopes"
        hint={`Otherwise it can do all that ${maker.scopes ? "your own key can" : "its role allows"}.`}
        checked={!!scopes}
        onChange={({ target }) => setChosen(target.checked ? ["chat"] : null)}
      />
      {scopes && (
        <Group label="Scopes">
          <div className={styles.columns}>
            {offered.map((scope, index) => (
              <Checkbox
                key={scope}
                label={scope}
                hint={SCOPES[scope]}
                required={!scopes.length && !index}
                checked={scopes.includes(scope)}
                onChange={({ target }) =>
                  setChosen(target.checked ? [...scopes, scope] : scopes.filter((each) => each !== scope))
                }
              />
            ))}
          </div>
        </Group>
      )}
      <Problem error={create.error} />
    </Dialog>
  );
}

function Created({ made, onClose }: { made: Schemas["CreatedKey"]; onClose: () => void }) {
  const done = (
    <Button kind="primary" onClick={onClose}>
      Done
    </Button>
  );
  return (
    <Dialog title={made.name} actions={done} onClose={onClose}>
      <Copyable label="Key" text={made.key} />
      <Notice tone="warning">Copy the key now. It is not shown again.</Notice>
      <p className="muted">
        Send it as <code>Authorization: Bearer</code>.{" "}
        {made.expires_at ? `It expires on ${calendarDay(made.expires_at)}.` : "It works until it is revoked."}
      </p>
    </Dialog>
  );
}
