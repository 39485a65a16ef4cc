/** Erases a user, once their name has been typed. */

import { useMutation } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api } from "../api/client";
import { cache } from "../api/queries";
import { Text, VERBATIM } from "../forms/controls";
import { Problem, Section, SHOWS_ERROR } from "../forms/layout";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { counted } from "../ui/format";
import { tell } from "../ui/toasts";
import { atUser } from "./queries";

type Account = Schemas["UserAccount"];

export function Erasure({ user }: { user: Account }) {
  const [isAsking, setAsking] = useState(false);
  const action = (
    <Button icon={Trash2} onClick={() => setAsking(true)}>
      Erase user
    </Button>
  );
  return (
    <Section
      title="Erasure"
      about="Removes them and all that they have, for good. To only shut them out, disable them."
      action={action}
    >
      {isAsking && <Question user={user} onClose={() => setAsking(false)} />}
    </Section>
  );
}

function Question({ user: { id, name, sessions }, onClose }: { user: Account; onClose: () => void }) {
  const [, navigate] = useLocation();
  const [typed, setTyped] = useState("");
  const erase = useMutation({
    mutationFn: () => api.DELETE("/users/{user_id}", atUser(id)),
    meta: SHOWS_ERROR,
    onSuccess: () => {
      cache.removeQueries({ queryKey: ["users"] });
      navigate("/users");
      tell(`${name} is erased.`);
    },
  });

  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" kind="danger" disabled={typed.trim() !== name} busy={erase.isPending}>
        Erase for good
      </Button>
    </>
  );
  return (
    <Dialog title={`Erase ${name}?`} actions={actions} onClose={onClose} onSubmit={erase.mutate}>
      <p>
        This erases their {counted(sessions, "session")}, and their files, knowledge bases, agents, routines,
        notes, secrets and keys. What they have shared goes too, and so do the end users of their apps.{" "}
        <strong>It cannot be undone.</strong>
      </p>
      <Field label="Type their name to confirm">
        <Text {...VERBATIM} data-autofocus value={typed} onValue={setTyped} />
      </Field>
      <Problem error={erase.error} />
    </Dialog>
  );
}
