/** The groups of the admin's own tenant, and who is in each. */

import { useMutation, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { Plus, Trash2, User, Users, X } from "lucide-react";
import { useId, useState } from "react";
import { api, body } from "../api/client";
import { refresh } from "../api/queries";
import { Text, VERBATIM } from "../forms/controls";
import { Problem, Section, SHOWS_ERROR, Vacant } from "../forms/layout";
import { colleagues, groups } from "../sharing/queries";
import { Button, IconButton } from "../ui/Button";
import { confirm, Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { counted } from "../ui/format";
import { Row, Rows } from "../ui/Page";
import { RowButton } from "../ui/RowButton";
import { Loaded } from "../ui/States";
import styles from "./Admin.module.css";
import { NameDialog } from "./NameDialog";

type Group = Schemas["Group"];

const MOST_NAMED = 5;
const MEMBER = "/groups/{group_id}/members/{user_id}";

export function Groups() {
  const list = useQuery(groups);
  const [isCreating, setCreating] = useState(false);
  const [openedId, open] = useState<string>();
  const opened = list.data?.find(({ id }) => id === openedId);

  const remove = useMutation({
    async mutationFn({ id, name }: Group) {
      const body = "Its members stay, but lose what is shared with the group.";
      if (await confirm({ title: `Delete ${name}?`, body, action: "Delete", danger: true }))
        await api.DELETE("/groups/{group_id}", { params: { path: { group_id: id } } });
    },
    onSettled: () => refresh("groups"),
  });

  async function create(name: string) {
    const { id } = await body(api.POST("/groups", { body: { name } }));
    await refresh("groups");
    setCreating(false);
    open(id);
  }

  const action = (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      New group
    </Button>
  );
  return (
    <Section
      title="Groups"
      about="Anyone in your tenant can share knowledge and agents with a group."
      action={action}
    >
      <Loaded query={list}>
        {(all) =>
          all.length ? (
            <Rows label="Groups">
              {all.map((group) => (
                <Row
                  key={group.id}
                  lead={<Users />}
                  title={<RowButton onClick={() => open(group.id)}>{group.name}</RowButton>}
                  detail={membersOf(group)}
                >
                  <IconButton
                    label={`Delete ${group.name}`}
                    icon={Trash2}
                    onClick={() => remove.mutate(group)}
                  />
                </Row>
              ))}
            </Rows>
          ) : (
            <Vacant icon={Users} title="No groups yet">
              Make one for a team, and whoever joins it gets all that is shared with it.
            </Vacant>
          )
        }
      </Loaded>
      {isCreating && (
        <NameDialog
          title="New group"
          hint="It cannot be changed later."
          save={create}
          onClose={() => setCreating(false)}
        />
      )}
      {opened && <Members group={opened} onClose={() => open(undefined)} />}
    </Section>
  );
}

function membersOf({ members }: Group): string {
  const named = members
    .slice(0, MOST_NAMED)
    .map(({ name }) => name)
    .join(", ");
  return members.length > MOST_NAMED
    ? `${named} and ${counted(members.length - MOST_NAMED, "other")}`
    : named || "No members";
}

function Members({ group, onClose }: { group: Group; onClose: () => void }) {
  const listId = useId();
  const [typed, setTyped] = useState("");
  const users = useQuery(colleagues);
  const inside = new Set(group.members.map(({ id }) => id));
  const at = (user_id: string) => ({ params: { path: { group_id: group.id, user_id } } });

  const add = useMutation({
    async mutationFn(name: string) {
      const named = (all: Group["members"] = []) => all.find((each) => each.name === name);
      const user = named(users.data) ?? named((await users.refetch({ throwOnError: true })).data);
      if (!user) throw new Error(`Your tenant has no enabled user ${name}.`);
      await api.PUT(MEMBER, at(user.id));
      setTyped("");
    },
    meta: SHOWS_ERROR,
    onSuccess: () => refresh("groups"),
  });
  const remove = useMutation({
    mutationFn: (id: string) => api.DELETE(MEMBER, at(id)),
    onSettled: () => refresh("groups"),
  });

  return (
    <Dialog
      title={group.name}
      actions={<Button onClick={onClose}>Done</Button>}
      onClose={onClose}
      onSubmit={() => add.mutate(typed.trim())}
    >
      <div className={styles.adding}>
        <Field label="Add a member">
          <Text {...VERBATIM} data-autofocus required list={listId} value={typed} onValue={setTyped} />
        </Field>
        <Button type="submit" kind="primary">
          Add
        </Button>
      </div>
      <datalist id={listId}>
        {users.data?.map(({ id, name }) => !inside.has(id) && <option key={id} value={name} />)}
      </datalist>
      <Problem error={add.error} />
      {inside.size > 0 && (
        <Rows label="Members">
          {group.members.map(({ id, name }) => (
            <Row key={id} lead={<User />} title={<bdi>{name}</bdi>}>
              <IconButton label={`Remove ${name}`} icon={X} onClick={() => remove.mutate(id)} />
            </Row>
          ))}
        </Rows>
      )}
    </Dialog>
  );
}
