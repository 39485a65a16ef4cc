/** What the user said. It is shown as it was typed, and never as Markdown. */

import { hasStarted, isLive, type Turn } from "@turnkeep/client";
import { Paperclip, Pencil } from "lucide-react";
import { useState } from "react";
import { API } from "../../api/client";
import { CopyButton, IconButton } from "../../ui/Button";
import { useAbridged } from "../../ui/hooks";
import { Badge, Spinner } from "../../ui/States";
import { useStore } from "../../ui/stored";
import { edit } from "../actions";
import { editOf } from "../drafts";
import { isHeldUp, type Letter } from "../outbox";
import { PromptEditor } from "./PromptEditor";
import styles from "./Turn.module.css";

const PICTURE = /\.(png|jpe?g|gif|webp)$/i;

export function Prompt({ turn, isLocked }: { turn: Turn; isLocked: boolean }) {
  const editing = editOf(turn);
  const edited = useStore(editing);
  const isReading = isLive(turn) && turn.attachments.length < turn.attachment_ids.length;
  if (edited !== null)
    return (
      <PromptEditor
        text={edited}
        action="Send"
        onType={(text) => editing.set(text)}
        onDone={() => editing.set(null)}
        onSave={(text) => edit(turn, text)}
      />
    );

  return (
    <div className={styles.prompt}>
      <h2 className="unseen">You said</h2>
      {(turn.attachments.length > 0 || isReading) && (
        <div className={styles.chips}>
          {turn.attachments.map(({ id, file_name }) => (
            <FileChip key={id} id={id} name={file_name} />
          ))}
          {isReading && (
            <span className={styles.chip}>
              <Spinner /> Reading the files
            </span>
          )}
        </div>
      )}
      <div className={styles.said}>
        <div className={styles.tools}>
          {turn.prompt && <CopyButton text={turn.prompt} label="Copy the message" />}
          {hasStarted(turn) && (
            <IconButton
              label="Edit"
              icon={Pencil}
              disabled={isLocked}
              onClick={() => editing.set(turn.prompt)}
            />
          )}
        </div>
        {turn.prompt && <Bubble text={turn.prompt} />}
      </div>
    </div>
  );
}

export function PendingPrompt({ letter: { draft } }: { letter: Letter }) {
  const hasFailed = useStore(isHeldUp);
  return (
    <div className={styles.prompt}>
      <Bubble text={draft.text || draft.files.map(({ name }) => name).join(", ")} />
      {hasFailed && <Badge tone="warning">Not sent yet. It goes as soon as the server is back.</Badge>}
    </div>
  );
}

export function Bubble({ text }: { text: string }) {
  const [shown, showAll] = useAbridged(text);
  return (
    <div className={styles.bubble}>
      <p dir="auto">{shown}</p>
      {showAll && (
        <button type="button" className={styles.link} onClick={showAll}>
          Show all
        </button>
      )}
    </div>
  );
}

function FileChip({ id, name }: { id: string; name: string }) {
  const [isPicture, setPicture] = useState(PICTURE.test(name));
  const address = `${API}/documents/${id}/file`;
  return (
    <a href={address} download className={isPicture ? styles.picture : styles.chip}>
      {isPicture ? (
        <img src={address} alt={name} loading="lazy" onError={() => setPicture(false)} />
      ) : (
        <>
          <Paperclip /> <span className="truncated">{name}</span>
        </>
      )}
    </a>
  );
}
