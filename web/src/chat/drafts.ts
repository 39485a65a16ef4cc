/** What has been typed and attached but not sent. It is kept for each session, through reloads and across tabs. */

import { Store, type Turn } from "@turnkeep/client";
import { api } from "../api/client";
import { upload } from "../api/upload";
import { stored } from "../ui/stored";
import { complain } from "../ui/toasts";

const MAX_FILES = 20;

export interface Mention {
  kind: "base" | "document" | "skill" | "server";
  id: string;
  name: string;
}

export interface DraftFile {
  id: string;
  name: string;
  /** The same file twice is one attachment, and one that an earlier turn has must not be deleted with the draft. */
  isNew: boolean;
}

export interface Draft {
  text: string;
  files: DraftFile[];
  mentions: Mention[];
}

export interface Upload {
  sessionId: string;
  name: string;
  share: number;
  cancel: AbortController;
}

export const NO_DRAFT: Draft = { text: "", files: [], mentions: [] };
export const uploads = new Store<Upload[]>([]);

export const draftOf = (sessionId = "new") => stored(`own.draft.${sessionId}`, NO_DRAFT);

/** The new text of a turn's prompt, while that is being edited. */
export const editOf = ({ session_id, id }: Turn) =>
  stored<string | null>(`own.draft.${session_id}.${id}`, null);

/** The same of a prompt that waits. It names its turn, since that may start or be deleted meanwhile. */
export const waitingEditOf = (sessionId: string) =>
  stored<{ turnId: string; prompt: string } | null>(`own.draft.${sessionId}.waiting`, null);

addEventListener("beforeunload", (event) => uploads.get().length && event.preventDefault());

/** Put something back that could not be sent, in front of whatever has been typed since. */
export function restore(sessionId: string, { text, files, mentions }: Draft): void {
  draftOf(sessionId).update((draft) => ({
    text: [text, draft.text].filter(Boolean).join("\n\n"),
    files: [...files, ...draft.files.filter((each) => !files.some(({ id }) => id === each.id))],
    mentions: [...mentions, ...draft.mentions.filter((each) => !mentions.some(isSameAs(each)))],
  }));
}

export const isSameAs = (one: Mention) => (other: Mention) => one.kind === other.kind && one.id === other.id;

export async function attach(sessionId: string, file: File): Promise<void> {
  const draft = draftOf(sessionId);
  const busy = uploads.get().filter((each) => each.sessionId === sessionId);
  if (draft.get().files.length + busy.length >= MAX_FILES)
    return complain(`A message may have ${MAX_FILES} files.`);

  const cancel = new AbortController();
  const onProgress = (share: number) =>
    uploads.update((all) => all.map((each) => (each.cancel === cancel ? { ...each, share } : each)));
  uploads.update((all) => [...all, { sessionId, name: file.name, share: 0, cancel }]);
  try {
    const { id, title, status } = await upload(`/sessions/${sessionId}/attachments`, file, {
      onProgress,
      signal: cancel.signal,
    });
    draft.update((now) => ({
      ...now,
      files: [
        ...now.files.filter((each) => each.id !== id),
        { id, name: title, isNew: status === "pending" },
      ],
    }));
  } catch (error) {
    if (!cancel.signal.aborted) complain(`${file.name}: ${(error as Error).message}`);
  } finally {
    uploads.update((all) => all.filter((each) => each.cancel !== cancel));
  }
}

export function detach(sessionId: string, { id, isNew }: DraftFile): void {
  draftOf(sessionId).update((draft) => ({ ...draft, files: draft.files.filter((each) => each.id !== id) }));
  if (isNew)
    api.DELETE("/documents/{document_id}", { params: { path: { document_id: id } } }).catch(() => null);
}
