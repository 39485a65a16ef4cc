/** The accounts that act as the user. Whom a code pairs is shown before it does. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { every, type Schemas } from "@turnkeep/client";
import { Link2, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api, body } from "../../api/client";
import { refresh } from "../../api/queries";
import { Text, VERBATIM } from "../../forms/controls";
import { Problem, Section, SHOWS_ERROR, Submit, Vacant } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button, IconButton } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { ago } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { Loaded, Notice } from "../../ui/States";
import { APPS } from "./apps";

export function Pairings() {
  const pairings = useQuery({
    queryKey: ["pairings"],
    queryFn: () => every((query) => api.GET("/pairings", { params: { query } })),
  });
  const [isPairing, setPairing] = useState(false);
  const remove = useMutation({
    mutationFn: (pairing_id: string) =>
      api.DELETE("/pairings/{pairing_id}", { params: { path: { pairing_id } } }),
    onSettled: () => Promise.all([refresh("pairings"), refresh("failed-deliveries")]),
  });

  async function askToRemove({ id, name }: Schemas["Pairing"]) {
    const body = "That account can no longer act as you, and hears nothing more. Your sessions stay.";
    if (await confirm({ title: `Unpair ${name}?`, body, action: "Unpair", danger: true })) remove.mutate(id);
  }

  return (
    <Section
      title="Paired accounts"
      about="Each acts as you, and can read all your sessions."
      action={
        <Button icon={Link2} onClick={() => setPairing(true)}>
          Enter a code
        </Button>
      }
    >
      <Loaded query={pairings}>
        {(all) =>
          all.length ? (
            <Rows label="Paired accounts">
              {all.map((each) => (
                <AccountRow key={each.id} account={each} detail={`, paired ${ago(each.created_at)}`}>
                  <IconButton label={`Unpair ${each.name}`} icon={Trash2} onClick={() => askToRemove(each)} />
                </AccountRow>
              ))}
            </Rows>
          ) : (
            <Vacant icon={Link2} title="Nothing is paired yet">
              Write to the bot in a private chat. It answers with a code.
            </Vacant>
          )
        }
      </Loaded>
      {isPairing && <CodeDialog onClose={() => setPairing(false)} />}
    </Section>
  );
}

function AccountRow(props: { account: Schemas["Account"]; detail?: string; children?: ReactNode }) {
  const { app, account, name } = props.account;
  const { label, icon: Icon } = APPS[app];
  return (
    <Row
      lead={<Icon />}
      title={<bdi>{name}</bdi>}
      detail={`${label} account ${account}${props.detail ?? ""}`}
    >
      {props.children}
    </Row>
  );
}

function CodeDialog({ onClose }: { onClose: () => void }) {
  const [code, setCode] = useState("");
  const preview = useMutation({
    mutationFn: () => body(api.POST("/pairings/preview", { body: { code } })),
    meta: SHOWS_ERROR,
  });
  const claim = useMutation({
    mutationFn: () => api.POST("/pairings", { body: { code } }),
    meta: SHOWS_ERROR,
    onSuccess: () => refresh("pairings").then(onClose),
  });

  function edit(typed: string) {
    setCode(typed);
    preview.reset();
    claim.reset();
  }

  const next = preview.data ? claim : preview;
  const actions = <Submit label={preview.data ? "Pair" : "Next"} busy={next.isPending} onCancel={onClose} />;
  return (
    <Dialog title="Pair an account" actions={actions} onClose={onClose} onSubmit={() => next.mutate()}>
      <Field
        label="Pairing code"
        hint="The bot gives you one when you first write to it. It lasts 15 minutes."
      >
        <Text {...VERBATIM} data-autofocus required placeholder="ABCD-EFGH" value={code} onValue={edit} />
      </Field>
      {preview.data && (
        <div role="status" className={styles.stack}>
          <Rows label="The account">
            <AccountRow account={preview.data} />
          </Rows>
          <Notice tone="warning">
            This account will act as you. Pair it only if the bot gave this code to you: anyone can choose a
            name.
          </Notice>
        </div>
      )}
      <Problem error={next.error} />
    </Dialog>
  );
}
