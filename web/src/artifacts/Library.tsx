/** Every artifact of the user's, from all chats. */

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Artifact } from "@turnkeep/client";
import { MessageSquare, Package, SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api, body, inSession } from "../api/client";
import { StartLink } from "../chat/StartLink";
import { titleOf } from "../shell/sessions";
import { iconButtonClass } from "../ui/Button";
import { SearchInput, Select } from "../ui/Field";
import { useSettled } from "../ui/hooks";
import { Page, Rows } from "../ui/Page";
import { Pager, PER_PAGE } from "../ui/Pager";
import { Sheet } from "../ui/Sheet";
import { Empty, Loaded } from "../ui/States";
import { ArtifactRow } from "./ArtifactRow";
import styles from "./Artifacts.module.css";
import { ArtifactView } from "./ArtifactView";

const SAMPLED_FOR_TYPES = 200;

export default function Library() {
  const [typed, setTyped] = useState("");
  const [type, setType] = useState("");
  const [offset, setOffset] = useState(0);
  const [opened, open] = useState<Artifact | null>(null);

  const keyword = useSettled(typed.trim());
  const list = useArtifacts({
    keyword: keyword || undefined,
    type: type || undefined,
    limit: PER_PAGE,
    offset,
  });
  const newest = useArtifacts({ limit: SAMPLED_FOR_TYPES }).data;

  const seen = [...(newest?.items ?? []), ...(list.data?.items ?? [])].map((each) => each.type);
  const types = [...new Set([type, ...seen])].filter(Boolean).sort();

  if (newest?.total === 0) return <NoArtifacts />;
  return (
    <Page title="Artifacts">
      <div className={styles.filters}>
        <SearchInput
          label="Search by name"
          maxLength={500}
          value={typed}
          onChange={(event) => {
            setTyped(event.target.value);
            setOffset(0);
          }}
        />
        <Select
          aria-label="Type"
          value={type}
          onChange={(event) => {
            setType(event.target.value);
            setOffset(0);
          }}
        >
          <option value="">All types</option>
          {types.map((each) => (
            <option key={each} value={each}>
              {each.toUpperCase()}
            </option>
          ))}
        </Select>
      </div>

      <Loaded query={list}>
        {({ items, total }) =>
          total ? (
            <>
              <Rows label="Artifacts">
                {items.map((each) => (
                  <ArtifactRow
                    key={each.id}
                    artifact={each}
                    origin={<Origin sessionId={each.session_id} />}
                    onOpen={() => open(each)}
                  />
                ))}
              </Rows>
              <Pager offset={offset} total={total} onMove={setOffset} />
            </>
          ) : (
            <Empty icon={SearchX} title="No artifact matches" />
          )
        }
      </Loaded>

      {opened && (
        <Sheet title="Artifact" onClose={() => open(null)}>
          <ArtifactView
            artifact={opened}
            sessionId={opened.session_id}
            onDeleted={() => open(null)}
            controls={
              <Link
                href={`/chat/${opened.session_id}`}
                aria-label="Open the chat"
                title="Open the chat"
                className={iconButtonClass}
              >
                <MessageSquare />
              </Link>
            }
          />
        </Sheet>
      )}
    </Page>
  );
}

function useArtifacts(query: { keyword?: string; type?: string; limit: number; offset?: number }) {
  return useQuery({
    queryKey: ["artifacts", query],
    queryFn: () => body(api.GET("/artifacts", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

function Origin({ sessionId }: { sessionId: string }) {
  const { data } = useQuery({
    queryKey: ["origin", sessionId],
    queryFn: () => body(api.GET("/sessions/{session_id}", inSession(sessionId))),
  });
  return (
    data && (
      <>
        {" · "}
        <Link href={`/chat/${sessionId}`} className={styles.origin}>
          <bdi>{titleOf(data)}</bdi>
        </Link>
      </>
    )
  );
}

function NoArtifacts() {
  return (
    <Page title="Artifacts">
      <Empty icon={Package} title="No artifacts yet" action={<StartLink />}>
        Ask for a report, a table or a chart. What an agent saves under <code>output/</code> is kept here, in
        every version.
      </Empty>
    </Page>
  );
}
