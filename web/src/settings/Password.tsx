/** The user's own password, and the field in which any new one is typed. */

import { useState, type ComponentProps } from "react";
import { api } from "../api/client";
import { refresh } from "../api/queries";
import { useMe } from "../api/rights";
import { Text, VERBATIM } from "../forms/controls";
import { FormDialog } from "../forms/FormDialog";
import { Setting } from "../forms/layout";
import styles from "../forms/parts.module.css";
import { Button } from "../ui/Button";
import { Checkbox, Field } from "../ui/Field";
import { tell } from "../ui/toasts";

const SHORTEST = 12;

export function Password() {
  const { has_password } = useMe();
  const [isOpen, setOpen] = useState(false);
  const action = has_password ? "Change password" : "Set a password";
  return (
    <>
      <Setting
        label="Password"
        hint={
          has_password ? "You sign in with your name and this." : "With one, you can sign in without a key."
        }
      >
        {(labelled) => (
          <Button {...labelled} aria-label={action} onClick={() => setOpen(true)}>
            {action}
          </Button>
        )}
      </Setting>
      {isOpen && <PasswordDialog title={action} onClose={() => setOpen(false)} />}
    </>
  );
}

function PasswordDialog({ title, onClose }: { title: string; onClose: () => void }) {
  const { name, has_password } = useMe();
  const [current, setCurrent] = useState("");
  const [password, setPassword] = useState("");

  async function save() {
    await api.PUT("/me/password", { body: { password, current: current || null } });
    void refresh("me");
    tell("Password saved. Your other browsers are signed out.");
  }

  return (
    <FormDialog title={title} action="Save" save={save} onClose={onClose}>
      {/* It tells a password manager whose password this is. */}
      <input hidden readOnly autoComplete="username" value={name} />
      {has_password && (
        <Field label="Current password">
          <Text
            data-autofocus
            required
            type="password"
            autoComplete="current-password"
            value={current}
            onValue={setCurrent}
          />
        </Field>
      )}
      <NewPassword label="New password" data-autofocus required value={password} onValue={setPassword} />
    </FormDialog>
  );
}

export function NewPassword({
  label,
  hint = "",
  ...rest
}: ComponentProps<typeof Text> & { label: string; hint?: string }) {
  const [isShown, setShown] = useState(false);
  return (
    <div className={styles.stack}>
      <Field label={label} hint={`At least ${SHORTEST} characters. ${hint}`}>
        <Text
          {...VERBATIM}
          type={isShown ? "text" : "password"}
          autoComplete="new-password"
          minLength={SHORTEST}
          {...rest}
        />
      </Field>
      <Checkbox label="Show it" checked={isShown} onChange={({ target }) => setShown(target.checked)} />
    </div>
  );
}
