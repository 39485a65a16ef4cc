/** Tabs that switch between views of one thing. The arrow keys move among them. */

import type { KeyboardEvent } from "react";

import styles from "./TabList.module.css";

interface Props<Name extends string> {
  label: string;
  names: readonly Name[];
  chosen: Name;
  onChoose: (name: Name) => void;
  /** Small enough for a toolbar. */
  compact?: boolean;
}

const STEPS: Record<string, number> = { ArrowRight: 1, ArrowLeft: -1 };

export function TabList<Name extends string>(props: Props<Name>) {
  const { label, names, chosen, onChoose, compact } = props;

  function move(event: KeyboardEvent<HTMLElement>) {
    const step = STEPS[event.key];
    if (!step) return;
    const tabs = [...event.currentTarget.querySelectorAll("button")];
    const next = tabs.at((names.indexOf(chosen) + step) % tabs.length);
    next?.focus();
    next?.click();
  }

  return (
    <div className={compact ? styles.compact : styles.row}>
      <div role="tablist" aria-label={label} onKeyDown={move}>
        {names.map((name) => (
          <button
            key={name}
            type="button"
            role="tab"
            aria-selected={name === chosen}
            tabIndex={name === chosen ? 0 : -1}
            onClick={() => onChoose(name)}
          >
            {name}
          </button>
        ))}
      </div>
    </div>
  );
}
