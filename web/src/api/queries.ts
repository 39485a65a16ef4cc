/** The cache of what the server has said, and the lists that several pages share. */

import { MutationCache, QueryClient, queryOptions } from "@tanstack/react-query";
import { ApiError, every, type Schemas } from "@turnkeep/client";
import { complain } from "../ui/toasts";
import { api, body } from "./client";

export const cache = new QueryClient({
  defaultOptions: {
    // A server on this machine answers also when the browser thinks that it is offline.
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 2 && error instanceof ApiError && error.isPassing,
    },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError: (error, _variables, _result, mutation) => {
      if (!mutation.meta?.showsError) complain(error);
    },
  }),
});

/** Read again every query whose key begins so. */
export const refresh = (...queryKey: unknown[]) => cache.invalidateQueries({ queryKey });

/** For what is only offered or hinted at, by a part that is drawn anew for each chat or field. */
export const FRESH_ENOUGH = { staleTime: 30_000 };

export const me = queryOptions({
  queryKey: ["me"],
  queryFn: () => body(api.GET("/me")),
  // Nearly every part asks what the user may do.
  refetchOnMount: false,
});

export const agents = queryOptions({
  queryKey: ["agents"],
  queryFn: () => every((query) => api.GET("/agents", { params: { query } })),
});

/** Whether it has a loop of its own, so that it gets no model and no tools from Turnkeep. */
export const isOutside = (agent: Schemas["Agent"]) => agent.is_function || agent.remote_url !== null;

export const models = queryOptions({
  queryKey: ["models"],
  queryFn: () => every((query) => api.GET("/models", { params: { query } })),
  // The server asks each provider for its list.
  staleTime: 60_000,
});

export const MODEL_STAGES = { downloading: "Downloading", converting: "Converting", loading: "Loading" };

export const modelStatus = queryOptions({
  queryKey: ["models", "status"],
  queryFn: () => body(api.GET("/models/status")),
  refetchInterval: ({ state }) => (["ready", "failed", undefined].includes(state.data?.state) ? false : 700),
});

export const bases = queryOptions({
  queryKey: ["bases"],
  queryFn: () => every((query) => api.GET("/knowledge-bases", { params: { query } })),
});

export const skills = queryOptions({
  queryKey: ["skills"],
  queryFn: () => every((query) => api.GET("/skills", { params: { query } })),
});

export const mcpServers = queryOptions({
  queryKey: ["mcp-servers"],
  queryFn: () => every((query) => api.GET("/mcp-servers", { params: { query } })),
});
