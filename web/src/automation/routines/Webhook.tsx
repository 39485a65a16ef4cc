/** A routine's address, and its secret for as long as this page is open after it was made. */

import { useMutation } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useEffect, useState } from "react";
import { API, api, body } from "../../api/client";
import { Copyable } from "../../forms/controls";
import { More, Section } from "../../forms/layout";
import settings from "../../forms/parts.module.css";
import { Code } from "../../markdown/Code";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Notice } from "../../ui/States";
import { atRoutine, justSaved } from "./queries";

export function Webhook({ id }: { id: string }) {
  const address = `${location.origin}${API}/webhooks/${id}`;
  const [secret, setSecret] = useState(() => justSaved.get()?.id === id && justSaved.get()?.webhook_secret);
  useEffect(() => justSaved.set(null), []);

  const renew = useMutation({
    async mutationFn() {
      const question = { title: "Make a new secret?", body: "The old one stops working at once." };
      if (!(await confirm({ ...question, action: "Make a new one", danger: true }))) return;
      setSecret((await body(api.POST("/routines/{routine_id}/secret", atRoutine(id)))).webhook_secret);
    },
  });

  const example = [
    `body='{"sent_at": '$(date +%s)'}'`,
    `signature=$(printf %s "$body" | openssl dgst -sha256 -hmac "$SECRET" -r | cut -c1-64)`,
    `curl ${address} \\\n  -H "Turnkeep-Signature: sha256=$signature" -d "$body"`,
  ].join("\n");
  const action = (
    <Button icon={KeyRound} onClick={() => renew.mutate()}>
      New secret
    </Button>
  );
  return (
    <Section title="Webhook" action={action}>
      <div className={settings.card}>
        <Copyable label="Address" text={address} />
        {secret && <Copyable label="Secret" text={secret} />}
        {secret && <Notice tone="warning">Copy the secret now. It is not shown again.</Notice>}
        <More label="How to sign a call">
          <p>
            Give the secret to GitHub, or to any sender of Standard Webhooks. From a script, sign the body as
            below. The same body with the same signature runs only once.
          </p>
          <Code text={example} language="bash" />
        </More>
      </div>
    </Section>
  );
}
