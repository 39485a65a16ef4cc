import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";
import styles from "./Turn.module.css";

/** What is folded away is not drawn until it is opened. */
export function Fold({
  summary,
  className,
  children,
}: {
  summary: ReactNode;
  className?: string;
  children: ReactNode;
}) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className={className ?? styles.fold} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {summary}
        <ChevronRight className={styles.chevron} />
      </summary>
      {isOpen && children}
    </details>
  );
}
