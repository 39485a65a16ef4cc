/** Steps through a long list, of which one page at a time is drawn. */

import { ChevronLeft, ChevronRight } from "lucide-react";
import { useEffect } from "react";
import { IconButton } from "./Button";
import styles from "./Pager.module.css";

export const PER_PAGE = 50;

interface Props {
  offset: number;
  total: number;
  /** The list is in the order of names, and not of time. */
  byName?: boolean;
  onMove: (offset: number) => void;
}

/** Where the page that holds this offset begins, or the last page if the list has since become shorter. */
export const withinList = (offset: number, total: number) =>
  Math.min(offset, Math.max(Math.ceil(total / PER_PAGE) - 1, 0) * PER_PAGE);

/** If the list has become too short for its offset, it moves to the last page. */
export function Pager({ offset, total, byName, onMove }: Props) {
  const within = withinList(offset, total);
  useEffect(() => {
    if (within < offset) onMove(within);
  });
  if (total <= PER_PAGE) return null;

  const [first, last, all] = [offset + 1, Math.min(offset + PER_PAGE, total), total].map((each) =>
    each.toLocaleString("en"),
  );
  return (
    <nav aria-label="Pages" className={styles.pager}>
      <span aria-live="polite">
        {first}–{last} of {all}
      </span>
      <IconButton
        label={byName ? "Previous" : "Newer"}
        icon={ChevronLeft}
        disabled={!offset}
        onClick={() => onMove(offset - PER_PAGE)}
      />
      <IconButton
        label={byName ? "Next" : "Older"}
        icon={ChevronRight}
        disabled={offset + PER_PAGE >= total}
        onClick={() => onMove(offset + PER_PAGE)}
      />
    </nav>
  );
}
