import type { ReactNode } from "react";
import styles from "./RowButton.module.css";

/** The title of a `Row`, which makes all the row a button. The row's other controls stay above it. */
export function RowButton({ onClick, children }: { onClick: () => void; children: ReactNode }) {
  return (
    <button type="button" className={styles.cover} onClick={onClick}>
      <bdi>{children}</bdi>
    </button>
  );
}
