/** Notices count as read once they have been shown, and keep their mark for as long as the page is open. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { AskingGate, Schemas } from "@turnkeep/client";
import { CircleAlert, CirclePause, Hand, Inbox, MessageSquare } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { api, body } from "../../api/client";
import { refresh } from "../../api/queries";
import { IDLE_POLL_MS, openGates } from "../../api/work";
import { GateCard } from "../../chat/GateCard";
import { Markdown } from "../../markdown/Markdown";
import { ago } from "../../ui/format";
import { useAbridged } from "../../ui/hooks";
import { Pager, PER_PAGE } from "../../ui/Pager";
import { Badge, Empty, Loaded } from "../../ui/States";
import styles from "./Inbox.module.css";

type Notice = Schemas["Notice"];

const ICONS = { reply: MessageSquare, gate: Hand, failed: CircleAlert, paused: CirclePause };

export function Notices() {
  const [offset, setOffset] = useState(0);
  const query = useQuery({
    queryKey: ["work", "notices", offset],
    queryFn: () => body(api.GET("/notices", { params: { query: { limit: PER_PAGE, offset } } })),
    placeholderData: keepPreviousData,
    refetchInterval: IDLE_POLL_MS,
    gcTime: 0,
  });
  return <Loaded query={query}>{(page) => <List page={page} offset={offset} onMove={setOffset} />}</Loaded>;
}

interface ListProps {
  page: Schemas["NoticePage"];
  offset: number;
  onMove: (offset: number) => void;
}

function List({ page: { items, total, unread }, offset, onMove }: ListProps) {
  // The unread are always the newest, so a count of the others tells them apart.
  const [readBefore] = useState(total - unread);
  const gates = useQuery(openGates).data;
  const newestUnread = items.find(({ read }) => !read)?.id;
  useEffect(() => {
    if (!newestUnread) return;
    // If this fails they stay unread, and the badge says so.
    api.POST("/notices/{notice_id}/read", { params: { path: { notice_id: newestUnread } } }).then(
      () => refresh("work", "unread"),
      () => null,
    );
  }, [newestUnread]);

  if (!total)
    return (
      <Empty icon={Inbox} title="Nothing has come yet">
        The replies of routines, the results of jobs, and whatever waits for your approval come here.
      </Empty>
    );
  return (
    <>
      <ul aria-label="Notices" className={styles.list}>
        {items.map((notice, index) => (
          <Entry
            key={notice.id}
            notice={notice}
            isNew={total - offset - index > readBefore}
            gate={gates && (gates.find(({ id }) => id === notice.gate_id) ?? null)}
          />
        ))}
      </ul>
      <Pager offset={offset} total={total} onMove={onMove} />
    </>
  );
}

/** `gate` is null if it has none that is open, and undefined while that is not known. */
function Entry({ notice, isNew, gate }: { notice: Notice; isNew: boolean; gate?: AskingGate | null }) {
  const { kind, title, job_id, session_id } = notice;
  const Icon = ICONS[kind];
  return (
    <li>
      <header>
        <Icon />
        <h2 dir="auto">{title}</h2>
        {isNew && <Badge tone="accent">New</Badge>}
        {kind === "failed" && <Badge tone="danger">Failed</Badge>}
        {kind === "paused" && <Badge tone="warning">Paused</Badge>}
        {kind === "gate" && gate === null && <Badge>No longer waits</Badge>}
      </header>
      {gate ? <GateCard gate={gate} /> : <Text notice={notice} />}
      <footer>
        <span className="muted">{ago(notice.created_at)}</span>
        {job_id && <Link href={`/jobs/${job_id}`}>Open the job</Link>}
        {session_id && <Link href={`/chat/${session_id}`}>Open the chat</Link>}
        {kind === "paused" && <Link href="/routines">See the routines</Link>}
      </footer>
    </li>
  );
}

function Text({ notice: { kind, text } }: { notice: Notice }) {
  const [shown, showAll] = useAbridged(text);
  return (
    <>
      {kind === "reply" || kind === "failed" ? (
        <Markdown text={shown} />
      ) : (
        <p dir="auto" className={styles.text}>
          {shown}
        </p>
      )}
      {showAll && (
        <button type="button" className={styles.more} onClick={showAll}>
          Show all
        </button>
      )}
    </>
  );
}
