/** Keeps what is shown of background work up to date. The keys of its queries begin with `work`. */

import { queryOptions, useQuery } from "@tanstack/react-query";
import { needsAnswer, type Session } from "@turnkeep/client";
import { api, body, client, socket } from "./client";
import { cache } from "./queries";
import { useMay } from "./rights";

const GATHERING_MS = 200;
// A little over the second within which the server sees to a step that has ended.
const SECOND_LOOK_MS = 1200;

/** For what changes no session, such as an edit in another tab. */
export const IDLE_POLL_MS = 30_000;

/** The sources of the sessions that steps run in, and their names. */
export const BACKGROUND = new Map([
  ["job", "Job"],
  ["workflow", "Workflow"],
  ["routine", "Routine"],
]);
export const isBackground = ({ source }: Session) => BACKGROUND.has(source);

/** Those that need an answer, in all sessions. */
export const openGates = queryOptions({
  queryKey: ["work", "gates"],
  queryFn: async () => (await client.gates()).filter(needsAnswer),
  gcTime: 0,
});

export function useUnread(): number {
  const { data } = useQuery({
    queryKey: ["work", "unread"],
    queryFn: () => body(api.GET("/notices", { params: { query: { limit: 1 } } })),
    refetchInterval: IDLE_POLL_MS,
    refetchOnMount: false,
    enabled: useMay("routines"),
  });
  return data?.unread ?? 0;
}

/** A job has no events of its own, but moves when a session does, or a moment later. So each change gets two looks. */
export function followWork(): () => void {
  let timer: number | undefined;
  let isChanged = false;
  function look() {
    // A hidden tab reads them when it is shown again.
    void cache.invalidateQueries({ queryKey: ["work"], refetchType: document.hidden ? "none" : "active" });
    timer = isChanged ? setTimeout(look, SECOND_LOOK_MS) : undefined;
    isChanged = false;
  }
  return socket.onSessions(() => {
    isChanged = true;
    timer ??= setTimeout(look, GATHERING_MS);
  });
}
