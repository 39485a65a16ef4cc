/** The server's settings, and edits of them that never overwrite what the operator has not seen. */

import { queryOptions, useMutation } from "@tanstack/react-query";
import { ApiError, type Schemas } from "@turnkeep/client";
import { api, body } from "../api/client";
import { cache, refresh } from "../api/queries";
import { isSame } from "../forms/controls";
import { SHOWS_ERROR } from "../forms/layout";

export type Provider = Pick<Schemas["ProviderTrial"], "kind" | "base_url" | "key">;
export type Table = Record<string, unknown>;

export type Config = Schemas["Config"] & {
  values: {
    model: string;
    models: string[];
    providers: Record<string, Provider>;
    profiles: Record<string, Schemas["Profile"]>;
  };
};

export const config = queryOptions({
  queryKey: ["config"],
  queryFn: async () => (await body(api.GET("/config"))) as Config,
  // A new ETag must not slip in under a form that is open.
  refetchOnWindowFocus: false,
});

/** Nothing else makes every setting read-only. */
export const isOfCluster = ({ settings }: Config) =>
  !Object.values(settings).some(({ editable }) => editable);

/** The setting at a name such as `web.fetch`. */
export function valueAt(values: unknown, name: string): unknown {
  return name.split(".").reduce((table, part) => (table as Table | undefined)?.[part], values);
}

export function useSave(seen: Config, onSaved?: () => void, onConflict?: (now: Config) => void) {
  return useMutation({
    mutationFn: async (patch: Table) => {
      try {
        return await body(
          api.PATCH("/config", { params: { header: { "if-match": seen.etag } }, body: patch }),
        );
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 412)) throw error;
        const now = await cache.fetchQuery(config);
        onConflict?.(now);
        throw conflict(seen, now);
      }
    },
    meta: SHOWS_ERROR,
    onSuccess: (saved) => {
      adopt(saved);
      onSaved?.();
    },
  });
}

export function useReload() {
  return useMutation({
    mutationFn: () => body(api.POST("/config/reload")),
    meta: SHOWS_ERROR,
    onSuccess: adopt,
  });
}

function adopt(saved: Schemas["Config"]): void {
  cache.setQueryData(config.queryKey, saved as Config);
  void refresh("models");
}

function conflict(seen: Config, now: Config): Error {
  const differing = Object.keys({ ...seen.settings, ...now.settings }).filter(
    (name) => !isSame(valueAt(seen.values, name), valueAt(now.values, name)),
  );
  const innermost = differing.filter((name) => !differing.some((other) => other.startsWith(`${name}.`)));
  const what = innermost.length ? innermost.map((name) => `\`${name}\``).join(", ") : "the config file";
  return new Error(
    `Nothing was saved, because someone has changed ${what} since you opened this page. ` +
      "It now has their version, with your changes on top. Check them and try again.",
  );
}
