/** Values that live outside React: in memory, or in the browser's storage, where every tab shares them. */

import { useSyncExternalStore } from "react";

const PREFIX = "turnkeep.";

export class Store<Value> {
  private listeners = new Set<() => void>();

  constructor(protected value: Value) {}

  get = (): Value => this.value;

  set(value: Value): void {
    if (value === this.value) return;
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  update(change: (value: Value) => Value): void {
    this.set(change(this.value));
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };
}

export function useStore<Value>(store: Store<Value>): Value {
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
    try {
      const text = localStorage.getItem(this.key);
      super.set(text === null ? this.empty : JSON.parse(text));
    } catch {
      // Storage is turned off, so the value lasts as long as the page.
    }
  }

  override set(value: Value): void {
    super.set(value);
    try {
      const text = JSON.stringify(value);
      if (text === JSON.stringify(this.empty)) localStorage.removeItem(this.key);
      else localStorage.setItem(this.key, text);
    } catch {
      // Or it is full.
    }
  }
}

const opened = new Map<string, Stored<unknown>>();

addEventListener("storage", (event) => opened.get(event.key ?? "")?.read());

/** The same name always gives the same store. */
export function stored<Value>(name: string, empty: Value): Store<Value> {
  const key = PREFIX + name;
  if (!opened.has(key)) opened.set(key, new Stored<unknown>(key, empty));
  return opened.get(key) as Store<Value>;
}

/** Remove every stored value whose name begins so. */
export function forget(start: string): void {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX + start))) {
    localStorage.removeItem(key);
    opened.get(key)?.read();
  }
}
