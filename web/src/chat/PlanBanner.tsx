/** Plan mode, above the composer. Its buttons run the `/plan` commands. */

import { useMutation } from "@tanstack/react-query";
import { hasStarted, isLive, type Timeline } from "@turnkeep/client";
import { ClipboardList } from "lucide-react";
import { useState } from "react";
import { Button } from "../ui/Button";
import { Input } from "../ui/Field";
import styles from "./Chat.module.css";
import { focusComposer } from "./composer/focus";
import { runCommand } from "./composer/sending";

export function PlanBanner({ timeline: { session, items } }: { timeline: Timeline }) {
  const [wish, setWish] = useState<string | null>(null);
  const { mutate, isPending } = useMutation({
    mutationFn: (words: string) => runCommand(`/plan ${words}`, session.id),
    onSuccess: close,
  });

  function close() {
    setWish(null);
    focusComposer();
  }

  const plan = session.plans.at(-1);
  if (plan?.status !== "drafting") return null;

  const last = items.findLast(({ turn }) => hasStarted(turn))?.turn;
  const isOff = isPending || (!!last && isLive(last));
  return (
    <form
      aria-label="Plan mode"
      className={styles.plan}
      onSubmit={(event) => {
        event.preventDefault();
        mutate(`revise ${wish}`);
      }}
    >
      <p>
        <ClipboardList />
        <strong className="truncated">
          Planning: <bdi>{plan.goal}</bdi>
        </strong>
        <small>
          {plan.revisions > 0 && `Revision ${plan.revisions}. `}The agent can only read until you approve.
        </small>
      </p>
      {wish === null ? (
        <>
          <Button kind="quiet" disabled={isOff} onClick={() => mutate("drop")}>
            Drop
          </Button>
          <Button disabled={isOff} onClick={() => setWish("")}>
            Revise
          </Button>
          <Button
            kind="primary"
            disabled={isOff || last?.status !== "completed"}
            onClick={() => mutate("approve")}
          >
            Approve
          </Button>
        </>
      ) : (
        <>
          <Input
            autoFocus
            aria-label="What should change?"
            placeholder="What should change?"
            dir="auto"
            value={wish}
            onChange={({ target }) => setWish(target.value)}
            onKeyDown={({ key }) => key === "Escape" && close()}
          />
          <Button onClick={close}>Cancel</Button>
          <Button type="submit" kind="primary" disabled={isOff || !wish.trim()}>
            Revise
          </Button>
        </>
      )}
    </form>
  );
}
