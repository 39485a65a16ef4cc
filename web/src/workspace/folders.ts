/** A workspace's folders, which are read one at a time. */

import { useInfiniteQuery } from "@tanstack/react-query";
import { api, API, body } from "../api/client";

const PAGE_SIZE = 200;
const BY_NAME = new Intl.Collator(undefined, { numeric: true });

export const addressIn = (sessionId: string, route: string, path: string) =>
  `${API}/sessions/${sessionId}/${route}/${path.split("/").map(encodeURIComponent).join("/")}`;

export const useFolder = (sessionId: string, path: string) =>
  useInfiniteQuery({
    queryKey: ["workspace", sessionId, "folder", path],
    queryFn: ({ pageParam: offset }) =>
      body(
        api.GET("/sessions/{session_id}/files", {
          params: { path: { session_id: sessionId }, query: { path, limit: PAGE_SIZE, offset } },
        }),
      ),
    initialPageParam: 0,
    getNextPageParam: (last, _, offset) => (offset + PAGE_SIZE < last.total ? offset + PAGE_SIZE : null),
    select: ({ pages }) => ({
      total: pages.at(-1)?.total ?? 0,
      entries: pages
        .flatMap(({ items }) => items)
        .sort(
          (a, b) =>
            Number(b.kind === "folder") - Number(a.kind === "folder") || BY_NAME.compare(a.name, b.name),
        ),
    }),
  });
