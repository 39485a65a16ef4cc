/** Changes that are not saved yet. They outlast a visit to another page, but may hold keys and so are not stored. */

import { Store } from "@turnkeep/client";
import { isSame } from "../../forms/controls";
import { useStore } from "../../ui/stored";
import { useSave, valueAt, type Config, type Table } from "../config";

interface Draft {
  name: string;
  value: unknown;
  /** The settings in which it was begun. */
  seen: Config;
}

const drafts = new Store<Draft[]>([]);

export function useDrafts(config: Config, onSaved: (names: string[]) => void) {
  const saved = (name: string) => valueAt(config.values, name);
  const held = useStore(drafts);
  const all = held.filter(({ name, value }) => !isSame(value, saved(name)));
  const draftOf = (name: string) => all.find((each) => each.name === name);

  // A setting that has changed beneath its draft is sent with the old ETag, and so meets the conflict.
  const overtaken = all.find(({ name, seen }) => !isSame(valueAt(seen.values, name), saved(name)));
  const saving = useSave(overtaken?.seen ?? config, undefined, (seen) =>
    drafts.update((now) => now.map((each) => ({ ...each, seen }))),
  );

  const edit = (name: string) => (value: unknown) => {
    const others = held.filter((each) => each.name !== name);
    const seen = draftOf(name)?.seen ?? config;
    drafts.set(isSame(value, saved(name)) && !saving.isPending ? others : [...others, { name, value, seen }]);
  };

  async function save() {
    const seen = await saving.mutateAsync(nested(all)).catch(() => null);
    if (!seen) return;
    // What was typed meanwhile stays.
    drafts.update((now) =>
      now.filter((each) => !held.includes(each)).map((each) => ({ ...each, seen: seen as Config })),
    );
    onSaved(all.map(({ name }) => name));
  }

  function discard() {
    drafts.set([]);
    saving.reset();
  }

  const shown = (name: string) => (draftOf(name) ?? { value: saved(name) }).value;
  return { edited: all.map(({ name }) => name), shown, edit, saving, save, discard };
}

function nested(changes: Draft[]): Table {
  const patch: Table = {};
  for (const { name, value } of changes) {
    const parts = name.split(".");
    const table = parts.slice(0, -1).reduce((outer, part) => (outer[part] ??= {}) as Table, patch);
    table[parts.at(-1) as string] = value;
  }
  return patch;
}
