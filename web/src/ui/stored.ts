/** Values that live outside React: in memory, or in the browser's storage, where every tab shares them. */

import { Store } from "@turnkeep/client";
import { useSyncExternalStore } from "react";

const PREFIX = "turnkeep.";

export function useStore<Value>(store: Pick<Store<Value>, "get" | "subscribe">): Value {
  return useSyncExternalStore(store.subscribe, store.get);
}

class Stored<Value> extends Store<Value> {
  constructor(
    private key: string,
    private empty: Value,
  ) {
    super(empty);
    this.read();
  }

  read(): void {
    attempt(() => {
      const text = localStorage.getItem(this.key);
      super.set(text === null ? this.empty : JSON.parse(text));
    });
  }

  override set(value: Value): void {
    super.set(value);
    const text = JSON.stringify(value);
    write(this.key, text === JSON.stringify(this.empty) ? null : text);
  }
}

/** A list that several tabs change at once. Each item is stored by itself, so no tab overwrites another's. */
export class StoredList<Item extends { key: string }> extends Store<Item[]> {
  private start: string;

  /** The items are in the order of their keys. */
  constructor(name: string) {
    super([]);
    this.start = `${PREFIX}${name}.`;
    lists.push(this);
    attempt(() => Object.keys(localStorage).forEach((key) => this.read(key)));
  }

  add(item: Item): void {
    this.put(item.key, item);
    write(this.start + item.key, JSON.stringify(item));
  }

  remove({ key }: Item): void {
    this.put(key, null);
    write(this.start + key, null);
  }

  read(key: string): void {
    if (key.startsWith(this.start))
      this.put(key.slice(this.start.length), JSON.parse(localStorage.getItem(key) ?? "null"));
  }

  private put(key: string, item: Item | null): void {
    const items = this.value.filter((each) => each.key !== key).concat(item ?? []);
    this.set(items.sort((one, other) => (one.key < other.key ? -1 : 1)));
  }
}

const opened = new Map<string, Stored<unknown>>();
const lists: { read(key: string): void }[] = [];

/** The keys of the values that the storage did not take. */
const unstored = new Set<string>();

addEventListener("storage", (event) => reread(event.key ?? ""));
addEventListener("beforeunload", (event) => {
  if ([...unstored].some((key) => key.startsWith(`${PREFIX}own.`))) event.preventDefault();
});

function write(key: string, text: string | null): void {
  if (text === null) unstored.delete(key);
  else unstored.add(key);
  attempt(() => {
    if (text === null) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
    unstored.delete(key);
  });
}

function reread(key: string): void {
  opened.get(key)?.read();
  for (const list of lists) list.read(key);
}

function attempt(work: () => void): void {
  try {
    work();
  } catch {
    // Storage is turned off or full, so the value lasts as long as the page.
  }
}

/** The same name always gives the same store. */
export function stored<Value>(name: string, empty: Value): Store<Value> {
  const key = PREFIX + name;
  if (!opened.has(key)) opened.set(key, new Stored<unknown>(key, empty));
  return opened.get(key) as Store<Value>;
}

/** Remove every stored value whose name begins so. */
export function forget(start: string): void {
  const keys = [...unstored];
  attempt(() => keys.push(...Object.keys(localStorage)));
  for (const key of keys.filter((each) => each.startsWith(PREFIX + start))) {
    write(key, null);
    attempt(() => reread(key));
  }
}
