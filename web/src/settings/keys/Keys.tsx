/** One user's keys: the login's own, or those of a user whom an admin looks after. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { every, type Schemas } from "@turnkeep/client";
import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";
import { api } from "../../api/client";
import { refresh } from "../../api/queries";
import { ROLES, useMe } from "../../api/rights";
import { More, Section, Vacant } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { ago, calendarDay, counted } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { Badge, Loaded } from "../../ui/States";
import { NewKey, type Holder } from "./NewKey";

type Key = Schemas["Key"];

const nameOf = (key: Key) => key.name || `Key ${key.id.slice(0, 8)}`;
const hasEnded = ({ revoked_at, expires_at }: Key) =>
  !!revoked_at || (!!expires_at && Date.parse(expires_at) <= Date.now());

export function Keys() {
  return <KeysOf holder={useMe()} about="A key lets a program, or the terminal commands, act as you." />;
}

export function KeysOf({ holder, about, isLocked }: { holder: Holder; about: string; isLocked?: boolean }) {
  const [isCreating, setCreating] = useState(false);
  const keys = useQuery({
    queryKey: ["keys", holder.id],
    queryFn: () => every((page) => api.GET("/keys", { params: { query: { user_id: holder.id, ...page } } })),
    select: (all) => all.toReversed(),
  });
  const revoke = useMutation({
    async mutationFn(key: Key) {
      const body =
        "It stops working at once, and so do the logins and tokens that were made with it. If this browser signed in with it, you are signed out.";
      if (await confirm({ title: `Revoke ${nameOf(key)}?`, body, action: "Revoke", danger: true }))
        await api.DELETE("/keys/{key_id}", { params: { path: { key_id: key.id } } });
    },
    onSettled: () => refresh("keys"),
  });

  const row = (key: Key) => (
    <Row
      key={key.id}
      lead={<KeyRound />}
      title={
        <div className={styles.line}>
          <bdi className={styles.name}>{nameOf(key)}</bdi>
          {holder.role !== "member" && <Badge>{ROLES[key.role]}</Badge>}
        </div>
      }
      detail={[key.scopes?.join(", ") ?? "All scopes", `made ${ago(key.created_at)}`, endOf(key)].join(" · ")}
    >
      {!isLocked && !hasEnded(key) && (
        <Button aria-label={`Revoke ${nameOf(key)}`} onClick={() => revoke.mutate(key)}>
          Revoke
        </Button>
      )}
    </Row>
  );

  const create = (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      New key
    </Button>
  );
  return (
    <Section title="Keys" about={about} action={!isLocked && create}>
      <Loaded query={keys}>
        {(all) => {
          const [good, ended] = [all.filter((key) => !hasEnded(key)), all.filter(hasEnded)];
          return (
            <>
              {good.length ? (
                <Rows label="Keys">{good.map(row)}</Rows>
              ) : (
                <Vacant icon={KeyRound} title="No keys in use" />
              )}
              {ended.length > 0 && (
                <More label={`${counted(ended.length, "key")} revoked or expired`}>
                  <Rows label="Keys that have ended">{ended.map(row)}</Rows>
                </More>
              )}
            </>
          );
        }}
      </Loaded>
      {isCreating && <NewKey holder={holder} onClose={() => setCreating(false)} />}
    </Section>
  );
}

function endOf(key: Key): string {
  if (key.revoked_at) return `revoked ${ago(key.revoked_at)}`;
  if (!key.expires_at) return "never expires";
  return hasEnded(key) ? `expired ${ago(key.expires_at)}` : `expires ${calendarDay(key.expires_at)}`;
}
