/** A tenant's sessions, to be read and never changed. */

import { keepPreviousData, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import type { Schemas, Turn } from "@turnkeep/client";
import { MessageSquare, MessagesSquare } from "lucide-react";
import { useState } from "react";
import { api, body } from "../api/client";
import { useMe } from "../api/rights";
import { Moment } from "../automation/parts";
import { Section, Vacant } from "../forms/layout";
import parts from "../forms/parts.module.css";
import { Markdown } from "../markdown/Markdown";
import { Button } from "../ui/Button";
import { ago, counted } from "../ui/format";
import { Row } from "../ui/Page";
import { PER_PAGE } from "../ui/Pager";
import { RowButton } from "../ui/RowButton";
import { Sheet } from "../ui/Sheet";
import { Badge, Loaded, Notice } from "../ui/States";
import styles from "./Admin.module.css";
import { FilterBar, Paged, TenantFilter, useFilters, UserFilter } from "./filters";

type Session = Schemas["TenantSession"];

// Each read is an entry in the audit log. So none happens by itself, and none is saved by showing an old answer.
const AUDITED = { staleTime: "static", gcTime: 0 } as const;

const titleOf = (session: Session) => session.title ?? "Untitled";

export function Sessions() {
  const filters = useFilters();
  const [opened, open] = useState<Session>();
  const query = { tenant: filters.get("tenant"), user_id: filters.get("user"), ...filters.page };
  const sessions = useQuery({
    queryKey: ["tenant-sessions", query],
    queryFn: () => body(api.GET("/tenant-sessions", { params: { query } })),
    placeholderData: keepPreviousData,
    ...AUDITED,
  });

  const row = (session: Session) => (
    <Row
      key={session.id}
      lead={<MessageSquare />}
      title={<RowButton onClick={() => open(session)}>{titleOf(session)}</RowButton>}
      detail={[session.user, session.agent, ago(session.updated_at)].join(" · ")}
    >
      {session.busy && <Badge tone="accent">Live</Badge>}
    </Row>
  );

  return (
    <Section title="Sessions" about="The chats of a tenant’s users. You can read them, and change nothing.">
      <Notice tone="warning">
        Reading is audited: this list, and each session that you open, goes into the audit log under your
        name.
      </Notice>
      <FilterBar>
        <UserFilter filters={filters} />
        <TenantFilter filters={filters} own={useMe().tenant} />
      </FilterBar>
      <Loaded query={sessions}>
        {({ items, total }) =>
          total ? (
            <Paged label="Sessions" filters={filters} total={total}>
              {items.map(row)}
            </Paged>
          ) : (
            <Vacant icon={MessagesSquare} title="No sessions" />
          )
        }
      </Loaded>
      {opened && (
        <Sheet title={titleOf(opened)} onClose={() => open(undefined)}>
          <Transcript session={opened} />
        </Sheet>
      )}
    </Section>
  );
}

function Transcript({ session }: { session: Session }) {
  const turns = useInfiniteQuery({
    queryKey: ["tenant-sessions", session.id],
    queryFn: ({ pageParam: offset }) =>
      body(
        api.GET("/tenant-sessions/{session_id}/turns", {
          params: { path: { session_id: session.id }, query: { limit: PER_PAGE, offset } },
        }),
      ),
    initialPageParam: 0,
    getNextPageParam: ({ total }, _pages, offset) => (offset + PER_PAGE < total ? offset + PER_PAGE : null),
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    ...AUDITED,
  });

  return (
    <div role="region" aria-label="Turns" tabIndex={0} className={styles.transcript}>
      <p className="muted">
        A session of <bdi>{session.user}</bdi>, read-only. Your opening it is in the audit log.
      </p>
      <Loaded query={turns}>
        {(all) =>
          all.length ? (
            all.map((turn) => <Exchange key={turn.id} turn={turn} />)
          ) : (
            <p className="muted">It has no turns.</p>
          )
        }
      </Loaded>
      {turns.hasNextPage && (
        <Button busy={turns.isFetching} onClick={() => turns.fetchNextPage()}>
          Show later turns
        </Button>
      )}
    </div>
  );
}

function Exchange({ turn }: { turn: Turn }) {
  const tools = new Set(turn.tool_calls.map(({ name }) => name));
  const facts = [
    turn.status !== "completed" && turn.status,
    turn.model,
    counted(turn.tokens_in + turn.tokens_out, "token"),
    turn.attachment_ids.length > 0 && counted(turn.attachment_ids.length, "attachment"),
    tools.size > 0 && `used ${[...tools].join(", ")}`,
  ];
  return (
    <article className={parts.stack}>
      <p dir="auto" className={parts.text}>
        {turn.prompt}
      </p>
      <Markdown text={turn.completion} />
      {turn.error && <p className="muted">{turn.error.message}</p>}
      <small className="muted">
        <Moment time={turn.created_at} /> · {facts.filter(Boolean).join(" · ")}
      </small>
    </article>
  );
}
