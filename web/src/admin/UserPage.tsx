/** One user, and all that an admin can do for them. Each change holds at once. */

import { useMutation, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { ChevronLeft, History, MessagesSquare } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "../api/client";
import { refresh } from "../api/queries";
import { outranks, ROLES, useMay, useMe, type Role } from "../api/rights";
import { Text, VERBATIM } from "../forms/controls";
import { FormDialog } from "../forms/FormDialog";
import { Fields, Section, Setting, SettingList } from "../forms/layout";
import styles from "../forms/parts.module.css";
import { KeysOf } from "../settings/keys/Keys";
import { NewPassword } from "../settings/Password";
import { RolePicker } from "../settings/pickers";
import { Button, buttonClass } from "../ui/Button";
import { confirm } from "../ui/Dialog";
import { Checkbox, Field } from "../ui/Field";
import { ago, counted } from "../ui/format";
import { Loaded } from "../ui/States";
import { Switch } from "../ui/Switch";
import { tell } from "../ui/toasts";
import { Erasure } from "./Erasure";
import { account, atUser } from "./queries";
import { EMAIL_HINT, ROLE_HINT } from "./Users";

type Account = Schemas["UserAccount"];

export function UserPage({ id }: { id: string }) {
  return (
    <>
      <Link href="/users" className={styles.back}>
        <ChevronLeft /> All users
      </Link>
      <Loaded query={useQuery(account(id))}>{(user) => <Editor user={user} />}</Loaded>
    </>
  );
}

function Editor({ user }: { user: Account }) {
  const admin = useMe();
  const isOperator = useMay("operate");
  const isLocked = user.role === "operator" && !isOperator;
  // The server lets nobody lock out the owner, or themselves.
  const stays = user.id === admin.id || (user.tenant === "default" && user.name === "owner");

  const kind = user.host_id ? "An app’s end user" : ROLES[user.role];
  const about = `${kind} in the tenant ${user.tenant}, added ${ago(user.created_at)}.`;
  return (
    <>
      <Section title={user.name} about={isLocked ? `${about} Only an operator can change them.` : about}>
        <div className={styles.line}>
          <Link href={`/sessions?user=${user.id}`} className={buttonClass()}>
            <MessagesSquare /> {counted(user.sessions, "session")}
          </Link>
          <Link href={`/audit?user=${user.id}`} className={buttonClass()}>
            <History /> In the audit log
          </Link>
        </div>
        <Fields isLocked={isLocked}>
          <SettingList>
            <Standing user={user} stays={stays} />
            {!user.host_id && !admin.scopes && <WaysIn user={user} />}
          </SettingList>
        </Fields>
      </Section>
      {!user.host_id && (
        <KeysOf holder={user} about="Whoever holds one acts as this user." isLocked={isLocked} />
      )}
      {!stays && (isOperator || outranks(admin.role, user.role)) && <Erasure user={user} />}
    </>
  );
}

async function change({ id }: Account, changes: Schemas["AccountChanges"], done: string): Promise<void> {
  await api.PATCH("/users/{user_id}", { ...atUser(id), body: changes });
  await Promise.all([refresh("users"), refresh("me")]);
  tell(done);
}

function Standing({ user, stays }: { user: Account; stays: boolean }) {
  const highest = useMay("operate") ? "operator" : "admin";
  const setRole = useMutation({
    async mutationFn(role: Role) {
      const title = `Make ${user.name} ${role === "member" ? "a" : "an"} ${role}?`;
      if (await confirm({ title, body: ROLE_HINT, action: "Change the role" }))
        await change(user, { role }, "Role saved.");
    },
  });
  const setDisabled = useMutation({
    mutationFn: (disabled: boolean) =>
      change(user, { disabled }, `${user.name} is ${disabled ? "disabled" : "enabled"}.`),
  });

  return (
    <>
      {!user.host_id && (
        <Setting label="Role" hint={stays ? "Your own and the owner’s cannot be changed." : ROLE_HINT}>
          {(labelled) => (
            <RolePicker
              {...labelled}
              disabled={stays}
              highest={highest}
              value={user.role}
              onValue={setRole.mutate}
            />
          )}
        </Setting>
      )}
      {!stays && (
        <Setting label="Disabled" hint="They are signed out, and no key of theirs works. Nothing is deleted.">
          {(labelled) => (
            <Switch
              {...labelled}
              checked={setDisabled.isPending ? setDisabled.variables : user.disabled}
              onChange={({ target }) => setDisabled.mutate(target.checked)}
            />
          )}
        </Setting>
      )}
    </>
  );
}

function WaysIn({ user }: { user: Account }) {
  const [editing, setEditing] = useState<"email" | "password">();
  const close = () => setEditing(undefined);
  const row = (field: "email" | "password", label: string, hint: string, action: string) => (
    <Setting label={label} hint={hint}>
      {(labelled) => (
        <Button {...labelled} aria-label={action} onClick={() => setEditing(field)}>
          {action}
        </Button>
      )}
    </Setting>
  );

  return (
    <>
      {row("email", "Email", user.email ?? "They have none.", user.email ? "Change email" : "Set an email")}
      {row(
        "password",
        "Password",
        user.has_password ? "They have one." : "They have none.",
        "Set a password",
      )}
      {editing === "email" && <EmailDialog user={user} onClose={close} />}
      {editing === "password" && <PasswordDialog user={user} onClose={close} />}
    </>
  );
}

function EmailDialog({ user, onClose }: { user: Account; onClose: () => void }) {
  const [email, setEmail] = useState(user.email ?? "");
  const save = () => change(user, { email: email || null }, "Email saved.");
  return (
    <FormDialog title={`Email of ${user.name}`} action="Save" save={save} onClose={onClose}>
      <Field label="Email" hint={`${EMAIL_HINT} A change signs them out.`}>
        <Text {...VERBATIM} data-autofocus type="email" placeholder="None" value={email} onValue={setEmail} />
      </Field>
    </FormDialog>
  );
}

function PasswordDialog({ user, onClose }: { user: Account; onClose: () => void }) {
  const [password, setPassword] = useState<string | null>("");
  const save = () => change(user, { password }, password ? "Password saved." : "Password taken away.");
  return (
    <FormDialog title={`Password of ${user.name}`} action="Save" save={save} onClose={onClose}>
      <NewPassword
        label="New password"
        hint="A change signs them out."
        data-autofocus
        required
        disabled={password === null}
        value={password ?? ""}
        onValue={setPassword}
      />
      {user.has_password && (
        <Checkbox
          label="Take their password away"
          checked={password === null}
          onChange={({ target }) => setPassword(target.checked ? null : "")}
        />
      )}
    </FormDialog>
  );
}
