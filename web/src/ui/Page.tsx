/** The frame of a page: a bar at the top, and a column that scrolls. */

import { Store } from "@turnkeep/client";
import { PanelLeft } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./Button";
import { classes } from "./format";
import { usePhone, useTitle } from "./hooks";
import styles from "./Page.module.css";
import { stored, useStore } from "./stored";

const sidebarOnDesk = stored("sidebar", true);
export const sidebarOnPhone = new Store(false);

export function useSidebar(): [boolean, (isOpen: boolean) => void] {
  const store = usePhone() ? sidebarOnPhone : sidebarOnDesk;
  return [useStore(store), (isOpen) => store.set(isOpen)];
}

export function TopBar({ title, children }: { title: string; children?: ReactNode }) {
  const [isOpen, setOpen] = useSidebar();
  const isPhone = usePhone();
  useTitle(title);
  return (
    <div className={styles.bar}>
      {(isPhone || !isOpen) && (
        <IconButton
          label="Show the sidebar"
          icon={PanelLeft}
          className={styles.showSidebar}
          onClick={() => setOpen(true)}
        />
      )}
      <h1 className="truncated" dir="auto" tabIndex={-1}>
        {title}
      </h1>
      {children}
    </div>
  );
}

interface Props {
  title: string;
  actions?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}

export function Page({ title, actions, wide, children }: Props) {
  return (
    <div className={styles.page}>
      <TopBar title={title}>{actions}</TopBar>
      <div className={styles.scroller}>
        <div className={classes(styles.column, wide && styles.wide)}>{children}</div>
      </div>
    </div>
  );
}

/** A bordered list whose children are `Row`s. */
export function Rows({ label, children }: { label: string; children: ReactNode }) {
  return (
    <ul aria-label={label} className={styles.rows}>
      {children}
    </ul>
  );
}

interface RowProps {
  lead?: ReactNode;
  title: ReactNode;
  detail?: ReactNode;
  /** What stands at its end. */
  children?: ReactNode;
}

export function Row({ lead, title, detail, children }: RowProps) {
  return (
    <li className={styles.row}>
      {lead}
      <div className={styles.words}>
        <div>{title}</div>
        {detail && <small>{detail}</small>}
      </div>
      {children}
    </li>
  );
}
