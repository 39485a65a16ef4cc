/** The prompts that wait for the live turn, above the composer. */

import type { Schemas, Timeline, Turn } from "@turnkeep/client";
import { Clock, CornerDownRight, Pencil, Trash2 } from "lucide-react";
import { api, inTurn } from "../api/client";
import { Button, IconButton } from "../ui/Button";
import { counted } from "../ui/format";
import { Badge, Spinner } from "../ui/States";
import { useStore } from "../ui/stored";
import { complain } from "../ui/toasts";
import styles from "./Chat.module.css";
import { NO_DRAFT, restore, waitingEditOf } from "./drafts";
import { isHeldUp, type Letter } from "./outbox";
import { PromptEditor } from "./turn/PromptEditor";

const ROUTE = "/sessions/{session_id}/queue/{turn_id}";

interface Props {
  sessionId: string;
  timeline?: Timeline;
  letters: Letter[];
}

export function Waiting({ sessionId, timeline, letters }: Props) {
  const queued = timeline?.items.map(({ turn }) => turn).filter(({ status }) => status === "queued") ?? [];
  const hasFailed = useStore(isHeldUp);
  // It stays open if its turn starts meanwhile, so that nothing typed is lost.
  const editing = waitingEditOf(sessionId);
  const edited = useStore(editing);

  async function save(turnId: string, prompt: string) {
    await change(sessionId, turnId, { prompt }).catch((error) => {
      complain(error);
      restore(sessionId, { ...NO_DRAFT, text: prompt });
    });
    return true;
  }

  if (!queued.length && !letters.length && !edited) return null;
  return (
    <ul aria-label="Waiting messages" className={styles.waiting}>
      {queued.map(
        (turn) =>
          turn.id !== edited?.turnId && (
            <Queued
              key={turn.id}
              turn={turn}
              mayEdit={!edited}
              onEdit={() => editing.set({ turnId: turn.id, prompt: turn.prompt })}
            />
          ),
      )}
      {edited && (
        <li>
          <PromptEditor
            text={edited.prompt}
            action="Save"
            onType={(prompt) => editing.set({ ...edited, prompt })}
            onDone={() => editing.set(null)}
            onSave={(text) => save(edited.turnId, text)}
          />
        </li>
      )}
      {letters.map(({ key, draft }) => (
        <li key={key}>
          <Spinner />
          <span className="truncated">{draft.text || counted(draft.files.length, "file")}</span>
          {hasFailed && <Badge tone="warning">Not sent yet</Badge>}
        </li>
      ))}
    </ul>
  );
}

function Queued({ turn, mayEdit, onEdit }: { turn: Turn; mayEdit: boolean; onEdit: () => void }) {
  return (
    <li>
      <Clock />
      <span className="truncated" dir="auto">
        {turn.prompt || counted(turn.attachment_ids.length, "file")}
      </span>
      {turn.delivery === "inject" ? (
        <Badge tone="accent">Joins at the next step</Badge>
      ) : (
        <Button
          kind="quiet"
          icon={CornerDownRight}
          onClick={() => change(turn.session_id, turn.id, { delivery: "inject" }).catch(complain)}
        >
          Send in now
        </Button>
      )}
      <IconButton label="Edit the waiting message" icon={Pencil} disabled={!mayEdit} onClick={onEdit} />
      <IconButton
        label="Delete the waiting message"
        icon={Trash2}
        onClick={() => api.DELETE(ROUTE, inTurn(turn.session_id, turn.id)).catch(complain)}
      />
    </li>
  );
}

function change(sessionId: string, turnId: string, body: Schemas["QueueChanges"]) {
  return api.PATCH(ROUTE, { ...inTurn(sessionId, turnId), body });
}
