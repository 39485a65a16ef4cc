/** One base: its documents, a search of them, and the folders that it watches. */

import { useQuery } from "@tanstack/react-query";
import { ArrowLeft, BookX, Search } from "lucide-react";
import { useEffect, useState, useSyncExternalStore } from "react";
import { Link } from "wouter";
import { isMissing } from "../api/client";
import { refresh } from "../api/queries";
import { useMay, useMe } from "../api/rights";
import { Button, buttonClass } from "../ui/Button";
import { DropZone } from "../ui/DropZone";
import { SearchInput } from "../ui/Field";
import { counted } from "../ui/format";
import { Page } from "../ui/Page";
import { Badge, Empty, Loaded, Notice } from "../ui/States";
import { TabList } from "../ui/TabList";
import { complain } from "../ui/toasts";
import { Activity } from "./Activity";
import { BaseActions } from "./BaseActions";
import { Documents } from "./Documents";
import { EmbedderWarning } from "./Embedder";
import { dropped } from "./gathering";
import styles from "./Knowledge.module.css";
import {
  baseQuery,
  BUSY_POLL_MS,
  IDLE_POLL_MS,
  sizeOf,
  standing,
  useWritable,
  waitingIn,
  watchesOf,
  type Base,
  type Filter,
} from "./queries";
import { LONGEST_QUERY, Results } from "./Results";
import { uploadsTo } from "./uploads";
import { Watches } from "./Watches";

const TABS = ["Documents", "Search", "Watched folders"] as const;

export function BasePage({ id }: { id: string }) {
  const uploads = uploadsTo(id);
  const isUploading = useSyncExternalStore(uploads.subscribe, () => uploads.get().left > 0);
  const query = useQuery({
    ...baseQuery(id),
    refetchInterval: ({ state: { data } }) =>
      data && (isUploading || waitingIn(data) ? BUSY_POLL_MS : IDLE_POLL_MS),
  });

  // Only the counts are polled. The lists follow them.
  const counts = query.data?.counts;
  useEffect(() => {
    void refresh("knowledge", id, "content");
  }, [id, counts]);

  if (query.data && !isMissing(query.error)) return <OpenBase base={query.data} />;

  const back = (
    <Link href="~/knowledge" className={buttonClass()}>
      All bases
    </Link>
  );
  return (
    <Page title="Knowledge" wide>
      {isMissing(query.error) ? (
        <Empty icon={BookX} title="There is no such base" action={back}>
          It has been deleted, or is not shared with you.
        </Empty>
      ) : (
        <Loaded query={query}>{() => null}</Loaded>
      )}
    </Page>
  );
}

function OpenBase({ base }: { base: Base }) {
  const [tab, setTab] = useState<(typeof TABS)[number]>("Documents");
  const [filter, setFilter] = useState<Filter>({});
  const [query, setQuery] = useState("");
  const { tenant } = useMe();
  const mayWrite = useMay("knowledge:write");
  const isOwn = base.access === "owner" && mayWrite;
  const isWritable = useWritable(base);
  const paused = useQuery(watchesOf(base.id)).data?.find((each) => each.paused);

  function drop(transfer: DataTransfer) {
    if (!isWritable(filter.folder)) return complain("First choose a folder that you can edit.");
    setTab("Documents");
    dropped(transfer).then((found) => uploadsTo(base.id).add(found, filter), complain);
  }

  const page = (
    <Page title={base.name} actions={<BaseActions base={base} isOwn={isOwn} />} wide>
      <div className={styles.about}>
        <div>
          <Link href="~/knowledge">
            <ArrowLeft /> All bases
          </Link>
          <span>{counted(sizeOf(base), "document")}</span>
          <Badge>{standing(base, tenant)}</Badge>
          {!isWritable() && (
            <Badge>{base.can_write && mayWrite ? "You can edit some folders" : "Read-only"}</Badge>
          )}
        </div>
        {base.description && <p dir="auto">{base.description}</p>}
      </div>
      <EmbedderWarning />
      <TabList
        label="Views of the base"
        names={isOwn ? TABS : TABS.slice(0, 2)}
        chosen={tab}
        onChoose={setTab}
      />

      <div role="tabpanel" aria-label={tab} className={styles.stack}>
        {paused && tab === "Documents" && (
          <Notice
            tone="warning"
            action={isOwn && <Button onClick={() => setTab("Watched folders")}>Show</Button>}
          >
            A watched folder is paused, so its documents may be out of date.
          </Notice>
        )}
        <Activity base={base} />
        {tab === "Documents" && <Documents base={base} filter={filter} onFilter={setFilter} />}
        {tab === "Watched folders" && <Watches baseId={base.id} />}
        {tab === "Search" && (
          <>
            <SearchInput
              label="Search this base"
              maxLength={LONGEST_QUERY}
              value={query}
              onChange={(event) => setQuery(event.target.value)}
            />
            {query.trim() ? (
              <Results query={query} baseId={base.id} />
            ) : (
              <Empty icon={Search} title="See what an agent would find">
                Ask a question, or give some words. Put a phrase in double quotes to find just that.
              </Empty>
            )}
          </>
        )}
      </div>
    </Page>
  );
  if (!base.can_write || !mayWrite) return page;
  return (
    <DropZone
      label={`Drop files or folders to add them${filter.folder ? ` to ${filter.folder}` : ""}`}
      onDrop={drop}
    >
      {page}
    </DropZone>
  );
}
