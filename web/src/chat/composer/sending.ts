/** What becomes of a draft when it is sent: a command is run, and anything else goes into the outbox. */

import { newKey, Store } from "@turnkeep/client";
import { navigate } from "wouter/use-browser-location";
import { api, body } from "../../api/client";
import { cache, refresh } from "../../api/queries";
import { may } from "../../api/rights";
import { typedSince } from "../../ui/format";
import { draftOf } from "../drafts";
import { post, type Letter } from "../outbox";
import { start } from "../starting";
import { commands } from "./completions";

// They make sense with no session, and so should leave none behind.
const NEED_NO_SESSION = ["help", "version", "ping", "threads", "thread", "new"];

/** What the last command said. It is no part of the session. */
export const reply = new Store<{ sessionId?: string; text: string } | null>(null);

export async function send(
  shownId: string | undefined,
  delivery: Letter["delivery"],
  after: number,
): Promise<void> {
  reply.set(null);
  const draft = draftOf(shownId).get();
  const command = await commandIn(draft.text);
  if (command)
    return run(command, NEED_NO_SESSION.includes(command) ? shownId : (shownId ?? (await start())));

  const sessionId = shownId ?? (await start());
  post({ sessionId, draft, delivery, after });
  draftOf(sessionId).update(({ text, files, mentions }) => ({
    // More may have been typed while the session was made.
    text: typedSince(draft.text, text),
    files: files.filter((each) => !draft.files.some(({ id }) => id === each.id)),
    // A follow-up is about the same documents, and needs the same tools.
    mentions: mentions.filter(({ kind }) => kind !== "skill"),
  }));
}

export function runCommand(text: string, session_id?: string) {
  const params = { header: { "idempotency-key": newKey() } };
  return body(api.POST("/commands", { params, body: { text, session_id } }));
}

async function commandIn(text: string): Promise<string | undefined> {
  if (!may("commands")) return undefined;
  const word = /^\s*\/(\w+)(?:\s|$)/.exec(text)?.[1]?.toLowerCase();
  return word && (await cache.ensureQueryData(commands)).find(({ name }) => name === word)?.name;
}

async function run(command: string, sessionId?: string): Promise<void> {
  const store = draftOf(sessionId);
  const { text } = store.get();
  const outcome = await runCommand(text, sessionId);
  store.update((draft) => (draft.text === text ? { ...draft, text: "" } : draft));

  const nextId = outcome.session?.id ?? sessionId;
  // Plan mode has a banner that says the same.
  const beginsPlan = command === "plan" && outcome.turn;
  if (outcome.text && !beginsPlan) reply.set({ sessionId: nextId, text: outcome.text });
  if (nextId !== sessionId) navigate(`/chat/${nextId}`);
  void refresh("sessions");
  // A command may change the user's own settings, such as the time zone.
  void refresh("me");
}
