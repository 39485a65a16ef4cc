/** Under an answer: its branches, what can be done with it, and what it cost. */

import { useMutation } from "@tanstack/react-query";
import type { Item, Turn } from "@turnkeep/client";
import { ChevronLeft, ChevronRight, GitFork, History, RefreshCw } from "lucide-react";
import { CopyButton, IconButton } from "../../ui/Button";
import { duration, modelName } from "../../ui/format";
import { fork, regenerate, rewind, switchTo } from "../actions";
import styles from "./Turn.module.css";

export function Footer({
  item: { turn, siblings },
  isLast,
  isLocked,
}: {
  item: Item;
  isLast: boolean;
  isLocked: boolean;
}) {
  const { mutate, isPending: isMoving } = useMutation({ mutationFn: (act: () => Promise<void>) => act() });
  const place = siblings.indexOf(turn.id);
  const isOff = isLocked || isMoving;

  const doing = (act: () => Promise<void>) => () => mutate(act);
  const towards = (sibling?: string) => ({
    disabled: isOff || !sibling,
    onClick: doing(() => switchTo(turn.session_id, sibling!)),
  });

  return (
    <div className={styles.footer}>
      {siblings.length > 1 && (
        <div role="group" aria-label="Branches" className={styles.branches}>
          <IconButton label="Previous branch" icon={ChevronLeft} {...towards(siblings[place - 1])} />
          {place + 1}/{siblings.length}
          <IconButton label="Next branch" icon={ChevronRight} {...towards(siblings[place + 1])} />
        </div>
      )}
      <div className={styles.tools}>
        {turn.completion && <CopyButton text={turn.completion} label="Copy the answer" />}
        <IconButton
          label="Regenerate"
          icon={RefreshCw}
          disabled={isOff}
          onClick={doing(() => regenerate(turn))}
        />
        <IconButton
          label="Fork from here"
          icon={GitFork}
          disabled={isMoving}
          onClick={doing(() => fork(turn))}
        />
        {!isLast && (
          <IconButton
            label="Rewind to here"
            icon={History}
            disabled={isOff}
            onClick={doing(() => rewind(turn))}
          />
        )}
        <small>{figures(turn).filter(Boolean).join(" · ")}</small>
      </div>
    </div>
  );
}

function figures({ model, tokens_in, tokens_out, latency_ms, attempt_count }: Turn) {
  return [
    attempt_count > 1 && "Carried on after a crash",
    model && modelName(model),
    tokens_in + tokens_out > 0 &&
      `${tokens_in.toLocaleString("en")} tokens in, ${tokens_out.toLocaleString("en")} out`,
    latency_ms !== null && duration(latency_ms),
  ];
}
