import { useEffect, useState, useSyncExternalStore, type KeyboardEvent } from "react";

/** The value, once it has stood still for a moment. */
export function useSettled<Value>(value: Value, milliseconds = 200): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

const PHONE = matchMedia("(max-width: 760px)");

function watchWidth(listener: () => void) {
  PHONE.addEventListener("change", listener);
  return () => PHONE.removeEventListener("change", listener);
}

export const usePhone = () => useSyncExternalStore(watchWidth, () => PHONE.matches);

const LONG_CHARACTERS = 1500;

/** The start of a long text, and what shows the rest. That is undefined once nothing is left out. */
export function useAbridged(text: string): [shown: string, showAll?: () => void] {
  const [isWanted, setWanted] = useState(false);
  if (isWanted || text.length < LONG_CHARACTERS * 1.2) return [text];
  // The cut may fall inside a character.
  return [`${text.slice(0, LONG_CHARACTERS).replace(/[\ud800-\udbff]$/, "")}…`, () => setWanted(true)];
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Turnkeep`;
  }, [title]);
}

/** Whether the key belongs to an input method. Safari ends the composition first, and tells only by the code. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.nativeEvent.isComposing || event.keyCode === 229;
}
