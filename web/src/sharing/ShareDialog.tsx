/** Who has a knowledge base, a folder or an agent beside its owner. Each change holds at once. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { every, type Schemas } from "@turnkeep/client";
import { Building2, User, Users, X } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { refresh } from "../api/queries";
import { useMe } from "../api/rights";
import { Problem, SHOWS_ERROR } from "../forms/layout";
import { Button, IconButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field, Select } from "../ui/Field";
import { Row, Rows } from "../ui/Page";
import { Loaded } from "../ui/States";
import { PartyFields, type Party } from "./PartyFields";
import styles from "./Sharing.module.css";

type Share = Schemas["Share"];
type Access = Share["access"];
type Thing = { knowledge_base_id: string } | { folder_id: string } | { agent_id: string };

const MEANINGS = {
  knowledge: {
    reader: "A reader searches and reads its documents.",
    editor: "An editor also adds, changes and deletes documents.",
  },
  agent: {
    reader: "A reader chats with it, and sees how it is made.",
    editor: "An editor also changes it, for everyone who uses it.",
  },
};

interface Props {
  name: string;
  thing: Thing;
  /** A base's, since its shares include theirs. */
  folders?: { id: string; path: string }[];
  onChange?: () => unknown;
  onClose: () => void;
}

export function ShareDialog({ name, thing, folders, onChange, onClose }: Props) {
  const { tenant } = useMe();
  const [party, setParty] = useState<Party>({ kind: "user", name: "" });
  const [access, setAccess] = useState<Access>("reader");
  const shares = useQuery({
    queryKey: ["shares", thing],
    queryFn: () => every((page) => api.GET("/shares", { params: { query: { ...thing, ...page } } })),
  });
  const change = useMutation({
    mutationFn: (call: () => Promise<unknown>) => call(),
    meta: SHOWS_ERROR,
    onSettled: () => Promise.all([refresh("shares"), onChange?.()]),
  });

  function add() {
    const to = party.kind === "everyone" ? { tenant } : { [party.kind]: party.name };
    change.mutate(() => api.POST("/shares", { body: { ...thing, ...to, access } }), {
      onSuccess: () => setParty({ ...party, name: "" }),
    });
  }

  function row({ id, user, group, tenant: other, folder_id, ...share }: Share) {
    const who = user ?? group ?? (other === tenant ? "Everyone in your tenant" : `Everyone in ${other}`);
    const folder = folders?.find((each) => each.id === folder_id)?.path;
    const label = folder ? `${who} in ${folder}` : who;
    const same = { ...(folder_id ? { folder_id } : thing), user, group, tenant: other };
    return (
      <Row
        key={id}
        lead={user ? <User /> : group ? <Users /> : <Building2 />}
        title={<bdi>{who}</bdi>}
        detail={[group && "Group", folder && `Only the folder ${folder}`].filter(Boolean).join(" · ")}
      >
        <AccessPicker
          aria-label={`Access of ${label}`}
          className={styles.access}
          value={share.access}
          onValue={(access) => change.mutate(() => api.POST("/shares", { body: { ...same, access } }))}
        />
        <IconButton
          label={`Stop sharing with ${label}`}
          icon={X}
          onClick={() =>
            change.mutate(() => api.DELETE("/shares/{share_id}", { params: { path: { share_id: id } } }))
          }
        />
      </Row>
    );
  }

  const isFolder = "folder_id" in thing;
  return (
    <Dialog
      title={`Share ${name}`}
      actions={<Button onClick={onClose}>Done</Button>}
      onClose={onClose}
      onSubmit={add}
    >
      <PartyFields value={party} onValue={setParty} />
      <div className={styles.granting}>
        <Field label="As">
          <AccessPicker value={access} onValue={setAccess} />
        </Field>
        <Button type="submit" kind="primary">
          Share
        </Button>
        <small className="muted">{MEANINGS["agent_id" in thing ? "agent" : "knowledge"][access]}</small>
      </div>
      <Problem error={change.error} />
      <Loaded query={shares}>
        {(all) =>
          all.length ? (
            <Rows label="Shared with">{all.map(row)}</Rows>
          ) : (
            <p className={styles.nobody}>{isFolder ? "It is not shared by itself." : "Only you have it."}</p>
          )
        }
      </Loaded>
      {"agent_id" in thing && (
        <p className="muted">
          It finds only documents that its user may read, so share its knowledge bases too.
        </p>
      )}
      {isFolder && (
        <p className="muted">Whoever has the whole base, or a folder above this one, has it too.</p>
      )}
    </Dialog>
  );
}

interface PickerProps {
  className?: string;
  value: Access;
  onValue: (access: Access) => void;
}

function AccessPicker({ onValue, ...rest }: PickerProps) {
  return (
    <Select onChange={({ target }) => onValue(target.value as Access)} {...rest}>
      <option value="reader">Reader</option>
      <option value="editor">Editor</option>
    </Select>
  );
}
