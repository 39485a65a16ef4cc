/** The chat page: a session, or the start of a new one. */

import { Conversation, type Session } from "@turnkeep/client";
import { Download, FolderOpen, MessageSquareOff, Trash2 } from "lucide-react";
import { useEffect, useMemo, useState, type ReactNode } from "react";
import { API, client, isMissing, socket } from "../api/client";
import { refresh } from "../api/queries";
import { BACKGROUND, isBackground } from "../api/work";
import { deleteSessions, titleOf } from "../shell/sessions";
import { IconButton } from "../ui/Button";
import { DropZone } from "../ui/DropZone";
import { Menu } from "../ui/Menu";
import { Page, TopBar } from "../ui/Page";
import { Badge, Empty, Failure, Loading } from "../ui/States";
import { useStore } from "../ui/stored";
import { complain } from "../ui/toasts";
import styles from "./Chat.module.css";
import { Composer } from "./composer/Composer";
import { ShowInPanel, type Shown } from "./panel";
import { usePending } from "./pending";
import { PlanBanner } from "./PlanBanner";
import { SidePanel } from "./SidePanel";
import { addFiles } from "./starting";
import { StartLink } from "./StartLink";
import { Thread } from "./Thread";
import { Waiting } from "./Waiting";
import { ModelStatus, Welcome } from "./Welcome";

export function Chat({ id }: { id?: string }) {
  if (id) return <SessionChat key={id} id={id} />;
  return (
    <Frame>
      <div className={styles.chat}>
        <TopBar title="New chat" />
        <Welcome />
        <div className={styles.foot}>
          <ModelStatus />
          <Composer />
        </div>
      </div>
    </Frame>
  );
}

const CHANGE_FILES = ["tool.finished", "attachment", "artifact", "history.moved", "turn.ended"];

const conversationOf = (id: string) =>
  new Conversation(client, socket, id, (events) => {
    if (events.some(({ type }) => CHANGE_FILES.includes(type))) void refresh("workspace", id);
  });

function SessionChat({ id }: { id: string }) {
  const conversation = useMemo(() => conversationOf(id), [id]);
  const { timeline, error } = useStore(conversation);
  const pending = usePending(id, timeline);
  const [shown, show] = useState<Shown | null>(null);
  useEffect(() => conversation.open(), [conversation]);

  if (error && !error.isPassing) return <Missing error={error} retry={() => conversation.load()} />;
  const isInWorkspace = shown?.kind === "workspace";
  return (
    <Frame sessionId={id}>
      <ShowInPanel value={show}>
        <div className={styles.chat} data-has-panel={!!shown}>
          <TopBar title={timeline ? titleOf(timeline.session) : "Chat"}>
            {timeline && isBackground(timeline.session) && (
              <Badge>{BACKGROUND.get(timeline.session.source)}</Badge>
            )}
            {timeline?.session.project_dir && <Badge>{timeline.session.project_dir.split("/").at(-1)}</Badge>}
            <IconButton
              label="Workspace"
              icon={FolderOpen}
              aria-pressed={isInWorkspace}
              onClick={() => show(isInWorkspace ? null : { kind: "workspace" })}
            />
            {timeline && <SessionMenu session={timeline.session} />}
          </TopBar>
          {timeline ? (
            <Thread conversation={conversation} timeline={timeline} sending={pending.sending} />
          ) : (
            <div className={styles.scroller}>
              <div className={styles.thread}>
                <Loading />
              </div>
            </div>
          )}
          <div className={styles.foot}>
            <ModelStatus />
            {timeline && <PlanBanner timeline={timeline} />}
            <Waiting sessionId={id} timeline={timeline} letters={pending.waiting} />
            <Composer sessionId={id} timeline={timeline} />
          </div>
        </div>
      </ShowInPanel>
      {shown && <SidePanel sessionId={id} shown={shown} onClose={() => show(null)} />}
    </Frame>
  );
}

function Frame({ sessionId, children }: { sessionId?: string; children: ReactNode }) {
  return (
    <DropZone label="Drop files to attach them" onDrop={({ files }) => addFiles(sessionId, [...files])}>
      {children}
    </DropZone>
  );
}

function SessionMenu({ session }: { session: Session }) {
  function download(format: string, ending: string) {
    const link = document.createElement("a");
    link.href = `${API}/sessions/${session.id}/export?format=${format}`;
    link.download = `${titleOf(session)}.${ending}`;
    link.click();
  }

  return (
    <Menu
      label="More for this chat"
      items={[
        { label: "Export as Markdown", icon: Download, run: () => download("markdown", "md") },
        { label: "Export with all branches", icon: Download, run: () => download("json", "json") },
        { label: "Delete", icon: Trash2, danger: true, run: () => deleteSessions([session]).catch(complain) },
      ]}
    />
  );
}

function Missing({ error, retry }: { error: Error; retry: () => void }) {
  return (
    <Page title="Chat">
      {isMissing(error) ? (
        <Empty icon={MessageSquareOff} title="This chat is not here" action={<StartLink />}>
          It has been deleted, or it is someone else's.
        </Empty>
      ) : (
        <Failure error={error} retry={retry} />
      )}
    </Page>
  );
}
