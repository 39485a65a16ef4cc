import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../ui/Button";
import { Field, Input } from "../ui/Field";
import { useTitle } from "../ui/hooks";
import logo from "../ui/logo.svg";
import { Notice } from "../ui/States";
import { signIn } from "./login";
import styles from "./SignIn.module.css";

export function SignIn({ problem }: { problem?: string }) {
  const [key, setKey] = useState("");
  const entering = useMutation({ mutationFn: () => signIn({ key }), meta: { showsError: true } });
  const error = entering.error?.message ?? problem;
  useTitle("Sign in");

  return (
    <main className={styles.page}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          entering.mutate();
        }}
      >
        <img src={logo} alt="" />
        <h1>Sign in to Turnkeep</h1>
        {error && <Notice tone="danger">{error}</Notice>}
        <Field label="Your key">
          <Input
            type="password"
            autoComplete="current-password"
            placeholder="tk_…"
            required
            autoFocus
            value={key}
            onChange={(event) => setKey(event.target.value)}
          />
        </Field>
        <Button type="submit" kind="primary" busy={entering.isPending}>
          Sign in
        </Button>
        <p className="muted">
          If this is your server, <code>turnkeep link</code> prints a link that signs you in. If not, ask
          whoever runs it for a key.
        </p>
      </form>
    </main>
  );
}
