import { Ellipsis, type LucideIcon } from "lucide-react";
import { useId, useRef, useState, type KeyboardEvent } from "react";
import { IconButton } from "./Button";
import styles from "./Overlay.module.css";

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  danger?: boolean;
  run: () => unknown;
}

interface Props {
  label: string;
  icon?: LucideIcon;
  className?: string;
  items: (MenuItem | false | null | undefined)[];
}

const MARGIN = 8;
const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export function Menu({ label, icon = Ellipsis, className, items }: Props) {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);

  function toggled(element: HTMLElement, opened: boolean) {
    setOpen(opened);
    if (!opened || !button.current) return;
    const { right, top, bottom } = button.current.getBoundingClientRect();
    const fitsBelow = bottom + element.offsetHeight + MARGIN < innerHeight;
    element.style.top = `${fitsBelow ? bottom + 4 : top - element.offsetHeight - 4}px`;
    element.style.left = `${Math.max(right - element.offsetWidth, MARGIN)}px`;
    element.querySelector("button")?.focus();
  }

  function move(event: KeyboardEvent<HTMLElement>) {
    const step = STEPS[event.key];
    if (event.key === "Tab") event.currentTarget.hidePopover();
    if (!step) return;
    event.preventDefault();
    const all = [...event.currentTarget.querySelectorAll("button")];
    all.at((all.findIndex((each) => each === document.activeElement) + step) % all.length)?.focus();
  }

  return (
    <>
      <IconButton
        ref={button}
        label={label}
        icon={icon}
        className={className}
        popoverTarget={id}
        aria-haspopup="menu"
        aria-expanded={isOpen}
      />
      <div
        ref={menu}
        id={id}
        role="menu"
        aria-label={label}
        popover="auto"
        className={styles.menu}
        onToggle={(event) => toggled(event.currentTarget, event.newState === "open")}
        onKeyDown={move}
      >
        {items
          .filter((item) => !!item)
          .map(({ label, icon: Icon, danger, run }) => (
            <button
              key={label}
              type="button"
              role="menuitem"
              data-danger={danger}
              onClick={() => {
                menu.current?.hidePopover();
                run();
              }}
            >
              <Icon /> {label}
            </button>
          ))}
      </div>
    </>
  );
}
