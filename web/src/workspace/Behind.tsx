import { useEffect, useRef, type ReactNode } from "react";
import styles from "./Workspace.module.css";

/** A list that gives way to what was opened from it, and comes back as it was, with the focus. */
export function Behind({ front, children }: { front: ReactNode; children: ReactNode }) {
  const opener = useRef<HTMLElement>(null);
  const isCovered = !!front;
  useEffect(() => {
    if (!isCovered) opener.current?.focus({ preventScroll: true });
  }, [isCovered]);

  return (
    <>
      <div hidden={isCovered} className={styles.list} onFocus={(event) => (opener.current = event.target)}>
        {children}
      </div>
      {front}
    </>
  );
}
