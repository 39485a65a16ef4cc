/**
 * Messages on their way to the server. Each is stored with its idempotency key before it is first tried, so it
 * survives a reload, and is a turn exactly once however many tabs send it however often.
 */

import { api, ApiError, newKey } from "../api/client";
import type { Schemas } from "../api/types";
import { Store, stored } from "../ui/stored";
import { complain } from "../ui/toasts";
import { restore, type Draft, type Mention } from "./drafts";

const RETRY_MS = 1000;
const PATIENCE_MS = 30_000;

export interface Letter {
  key: string;
  sessionId: string;
  draft: Draft;
  delivery: "after" | "inject";
  /** The session's highest ordinal when it was written. Its turn has a higher one. */
  after: number;
  hasFailed?: boolean;
}

export const outbox = stored<Letter[]>("own.outbox", []);
/** Those that the server has just taken. Their turn's event may be a moment behind. */
export const accepted = new Store<Letter[]>([]);

let isSending = false;

export function post(letter: Omit<Letter, "key">): void {
  outbox.update((all) => [...all, { ...letter, key: newKey() }]);
  void flush();
}

export function keepSending(): () => void {
  void flush();
  const timer = setInterval(flush, RETRY_MS);
  return () => clearInterval(timer);
}

/** One at a time, so that they arrive in order. */
async function flush(): Promise<void> {
  if (isSending) return;
  isSending = true;
  try {
    for (let letter; (letter = outbox.get()[0]) && (await deliver(letter)););
  } finally {
    isSending = false;
  }
}

/** Returns whether that was the end of it. */
async function deliver(letter: Letter): Promise<boolean> {
  const isOther = ({ key }: Letter) => key !== letter.key;
  try {
    await api.POST("/sessions/{session_id}/turns", {
      params: { path: { session_id: letter.sessionId }, header: { "idempotency-key": letter.key } },
      body: request(letter),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    accepted.update((all) => [...all, { ...letter, hasFailed: false }]);
    setTimeout(() => accepted.update((all) => all.filter(isOther)), RETRY_MS);
  } catch (error) {
    if (!(error instanceof ApiError) || error.isPassing || error.status === 401) {
      if (outbox.get().some(({ hasFailed }) => !hasFailed))
        outbox.update((all) => all.map((each) => ({ ...each, hasFailed: true })));
      return false;
    }
    // The first try, which was not marked as late, has made the turn. Or another tab was refused first.
    const isSettled = error.code === "idempotency_conflict" || outbox.get().every(isOther);
    if (!isSettled) giveBack(letter, error);
  }
  outbox.update((all) => all.filter(isOther));
  return true;
}

function giveBack({ sessionId, draft }: Letter, error: ApiError): void {
  complain(error);
  if (error.code === "session_not_found") restore("new", { ...draft, files: [] });
  else restore(sessionId, draft);
}

function request({ draft, delivery, hasFailed }: Letter): Schemas["NewTurn"] {
  const some = (ids: string[]) => (ids.length ? ids : undefined);
  const mentioned = (kind: Mention["kind"]) =>
    some(draft.mentions.filter((each) => each.kind === kind).map(({ id }) => id));
  return {
    prompt: draft.text,
    delivery,
    // A credential may have been asked for since it was written, and a late message is not that secret.
    automated: hasFailed,
    attachment_ids: some(draft.files.map(({ id }) => id)),
    knowledge_base_ids: mentioned("base"),
    document_ids: mentioned("document"),
    skills: mentioned("skill"),
    mcp_servers: mentioned("server"),
  };
}
