/** A new chat becomes a session only when it is first needed, so that opening the page leaves nothing behind. */

import { newKey, type Session } from "@turnkeep/client";
import { navigate } from "wouter/use-browser-location";
import { api, body } from "../api/client";
import { refresh } from "../api/queries";
import { may } from "../api/rights";
import { stored } from "../ui/stored";
import { complain } from "../ui/toasts";
import { attach, draftOf, NO_DRAFT } from "./drafts";

export type Choices = Pick<Session, "agent" | "model" | "reasoning_effort">;

const DEFAULT_CHOICES: Choices = { agent: "assistant", model: null, reasoning_effort: null };
export const newChoices = stored("own.choices", DEFAULT_CHOICES);

/** A model may be remembered from a login that could choose one, and this one has no picker to take it back. */
export const allowedChoices = (): Choices =>
  may("models") ? newChoices.get() : { ...DEFAULT_CHOICES, agent: newChoices.get().agent };

/** A try whose answer was lost is repeated under its key. With other choices, that would give the wrong session. */
let tried: { choices: string; key: string } | undefined;
let starting: Promise<string> | undefined;

/** Makes the session, moves the draft there, and goes to it. Whoever asks meanwhile gets the same one. */
export function start(): Promise<string> {
  return (starting ??= create().finally(() => (starting = undefined)));
}

export async function addFiles(sessionId: string | undefined, files: File[]): Promise<void> {
  if (!files.length) return;
  const id = sessionId ?? (await start().catch(complain));
  if (id) await Promise.all(files.map((file) => attach(id, file)));
}

async function create(): Promise<string> {
  const choices = JSON.stringify(allowedChoices());
  if (tried?.choices !== choices) tried = { choices, key: newKey() };
  const { id } = await body(
    api.POST("/sessions", {
      params: { header: { "idempotency-key": tried.key } },
      body: { source: "web", ...allowedChoices() },
    }),
  );
  tried = undefined;
  draftOf(id).set(draftOf().get());
  draftOf().set(NO_DRAFT);
  if (location.pathname === "/") navigate(`/chat/${id}`);
  void refresh("sessions");
  return id;
}
