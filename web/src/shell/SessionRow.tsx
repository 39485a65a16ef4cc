import { useQuery } from "@tanstack/react-query";
import type { Session } from "@turnkeep/client";
import { ListChecks, Pencil, Pin, PinOff, Trash2 } from "lucide-react";
import { useRef, useState } from "react";
import { flushSync } from "react-dom";
import { Link, useLocation } from "wouter";
import { openGates } from "../api/work";
import { Input } from "../ui/Field";
import { isComposing } from "../ui/hooks";
import { Menu } from "../ui/Menu";
import { Badge, Spinner } from "../ui/States";
import { complain } from "../ui/toasts";
import { changeSession, deleteSessions, titleOf } from "./sessions";
import styles from "./Sidebar.module.css";

interface Props {
  session: Session;
  /** Undefined unless several chats are being chosen. */
  isChosen: boolean | undefined;
  onChoose: () => void;
}

export function SessionRow({ session, isChosen, onChoose }: Props) {
  const [location] = useLocation();
  const [isRenaming, setRenaming] = useState(false);
  const link = useRef<HTMLAnchorElement>(null);
  const title = titleOf(session);
  const href = `/chat/${session.id}`;

  function rename(typed: string) {
    setRenaming(false);
    if (typed.trim() && typed !== title) changeSession(session.id, { title: typed.trim() }).catch(complain);
  }

  if (isChosen !== undefined) {
    return (
      <li className={styles.row}>
        <label>
          <input type="checkbox" checked={isChosen} onChange={onChoose} />
          <span className="truncated">{title}</span>
        </label>
      </li>
    );
  }

  if (isRenaming) {
    return (
      <li>
        <Input
          aria-label="Title"
          autoFocus
          maxLength={500}
          defaultValue={title}
          onFocus={(event) => event.target.select()}
          onBlur={(event) => rename(event.target.value)}
          onKeyDown={(event) => {
            if (isComposing(event) || !["Enter", "Escape"].includes(event.key)) return;
            event.preventDefault();
            if (event.key === "Escape") event.currentTarget.value = title;
            flushSync(() => event.currentTarget.blur());
            link.current?.focus();
          }}
        />
      </li>
    );
  }

  return (
    <li className={styles.row}>
      <Link ref={link} href={href} aria-current={location === href ? "page" : undefined}>
        <span className="truncated" dir="auto">
          {title}
        </span>
        {session.waiting ? <AtGate session={session} /> : session.busy && <Answering />}
      </Link>
      <Menu
        label={`More for ${title}`}
        className={styles.menu}
        items={[
          {
            label: session.pinned ? "Unpin" : "Pin",
            icon: session.pinned ? PinOff : Pin,
            run: () => changeSession(session.id, { pinned: !session.pinned }).catch(complain),
          },
          { label: "Rename", icon: Pencil, run: () => setRenaming(true) },
          { label: "Select several", icon: ListChecks, run: onChoose },
          {
            label: "Delete",
            icon: Trash2,
            danger: true,
            run: () => deleteSessions([session]).catch(complain),
          },
        ]}
      />
    </li>
  );
}

/** A chat that waits for the tasks which it has delegated needs nobody. */
function AtGate({ session }: { session: Session }) {
  const needsYou = useQuery(openGates).data?.some(({ session_id }) => session_id === session.id);
  return needsYou ? <Badge tone="warning">Needs you</Badge> : <Answering />;
}

function Answering() {
  return (
    <span role="img" aria-label="Answering" className={styles.busy}>
      <Spinner />
    </span>
  );
}
