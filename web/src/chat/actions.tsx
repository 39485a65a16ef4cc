/** Moving about a session's tree. Whatever would change files says which, and asks first. */

import { newKey, type Schemas, type Turn } from "@turnkeep/client";
import { navigate } from "wouter/use-browser-location";
import { api, body, inSession, inTurn } from "../api/client";
import { refresh } from "../api/queries";
import { confirm } from "../ui/Dialog";
import { counted } from "../ui/format";
import { Badge, Notice } from "../ui/States";
import styles from "./turn/Turn.module.css";

const TONES = { added: "good", modified: "warning", deleted: "danger" } as const;
const CHANGES = { added: "Restored", modified: "Changed", deleted: "Removed" };

interface Move {
  title: string;
  explanation: string;
  action: string;
  before?: boolean;
  /** Ask also if no file changes. */
  always?: boolean;
}

export async function edit(turn: Turn, prompt: string): Promise<boolean> {
  const explanation = "The files go back to how they were before this turn.";
  if (!(await agreed(turn, { title: "Send the edited message?", explanation, action: "Send", before: true })))
    return false;
  await api.POST("/sessions/{session_id}/turns/{turn_id}/edit", { ...keyed(turn), body: { prompt } });
  return true;
}

export async function regenerate(turn: Turn): Promise<void> {
  const explanation = "The files go back to how they were before this turn.";
  if (!(await agreed(turn, { title: "Answer again?", explanation, action: "Regenerate", before: true })))
    return;
  await api.POST("/sessions/{session_id}/turns/{turn_id}/regenerate", keyed(turn));
}

export async function rewind(turn: Turn): Promise<void> {
  const explanation = "The chat goes on from this answer. What came after it stays, as a branch.";
  if (await agreed(turn, { title: "Rewind to here?", explanation, action: "Rewind", always: true }))
    await moveTo(turn);
}

export async function switchTo(sessionId: string, siblingId: string): Promise<void> {
  const tip = await body(api.GET("/sessions/{session_id}/turns/{turn_id}/tip", inTurn(sessionId, siblingId)));
  const explanation = "The files follow the branch.";
  if (await agreed(tip, { title: "Switch to that branch?", explanation, action: "Switch" }))
    await moveTo(tip);
}

export async function fork(turn: Turn): Promise<void> {
  const explanation =
    "This chat stays as it is. The new one gets the files as they were then, which differ so:";
  if (!(await agreed(turn, { title: "Fork from here?", explanation, action: "Fork" }))) return;
  const params = { ...inSession(turn.session_id).params, header: { "idempotency-key": newKey() } };
  const { id } = await body(api.POST("/sessions/{session_id}/fork", { params, body: { turn_id: turn.id } }));
  navigate(`/chat/${id}`);
  void refresh("sessions");
}

async function moveTo(turn: Turn): Promise<void> {
  await api.POST("/sessions/{session_id}/rewind", {
    ...inSession(turn.session_id),
    body: { turn_id: turn.id },
  });
}

function keyed(turn: Turn) {
  return { params: { ...inTurn(turn.session_id, turn.id).params, header: { "idempotency-key": newKey() } } };
}

async function agreed(turn: Turn, { title, explanation, action, before, always }: Move): Promise<boolean> {
  const params = { path: { session_id: turn.session_id }, query: { turn_id: turn.id, before, limit: 200 } };
  const preview = await body(api.GET("/sessions/{session_id}/rewind-preview", { params }));
  if (!preview.total && !always) return true;

  const content = (
    <>
      <p>{explanation}</p>
      {changes(preview)}
    </>
  );
  return confirm({ title, action, body: content });
}

function changes({ items, total, note }: Schemas["RewindPreview"]) {
  if (!total) return <p className="muted">No file changes.</p>;
  return (
    <>
      <ul aria-label="Files that change" className={styles.changes} tabIndex={0}>
        {items.map(({ path, change, edited_by_user }) => (
          <li key={path}>
            <code>{path}</code>
            {edited_by_user && <Badge>Edited by you</Badge>}
            <Badge tone={TONES[change]}>{CHANGES[change]}</Badge>
          </li>
        ))}
        {total > items.length && <li className="muted">and {counted(total - items.length, "more file")}</li>}
      </ul>
      {items.some((each) => each.edited_by_user) && (
        <Notice>Your own edits are saved first. The workspace panel lists them.</Notice>
      )}
      {note && <Notice tone="warning">{note}</Notice>}
    </>
  );
}
