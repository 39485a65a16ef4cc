/** The text that was read from a document, which can be followed further in both directions. */

import type { InfiniteData, UseInfiniteQueryResult } from "@tanstack/react-query";
import { Fragment, useLayoutEffect, useMemo, useRef } from "react";
import { Button } from "../ui/Button";
import { Failure, Notice } from "../ui/States";
import { stretches, type Excerpt, type Passage, type Stretch } from "./excerpts";
import styles from "./Sources.module.css";

interface Props {
  query: UseInfiniteQueryResult<InfiniteData<Excerpt>>;
  passage?: Passage;
}

export function DocumentText({ query, passage }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const fromEnd = useRef<number>(null);
  const pages = query.data?.pages;
  const first = pages?.[0]?.offset;
  const all = useMemo(() => stretches(pages?.flatMap(({ items }) => items) ?? []), [pages]);

  // It opens at the passage, and stays in place when text is added above.
  useLayoutEffect(() => {
    const element = scroller.current;
    const mark = element?.querySelector("mark");
    if (!element) return;
    if (fromEnd.current !== null) element.scrollTop = element.scrollHeight - fromEnd.current;
    else if (mark)
      element.scrollTop = mark.offsetTop - Math.max((element.clientHeight - mark.offsetHeight) / 2, 48);
  }, [first]);

  // The button that has the focus may be about to go.
  const keepFocus = () => scroller.current?.focus({ preventScroll: true });

  function showMore() {
    keepFocus();
    void query.fetchNextPage();
  }

  function showEarlier() {
    keepFocus();
    fromEnd.current = scroller.current!.scrollHeight - scroller.current!.scrollTop;
    void query.fetchPreviousPage();
  }

  if (!pages) return query.error && <Failure error={query.error} retry={query.refetch} />;
  return (
    <div ref={scroller} role="group" aria-label="Text of the document" tabIndex={0} className={styles.text}>
      {query.hasPreviousPage && (
        <Button busy={query.isFetchingPreviousPage} onClick={showEarlier}>
          Show earlier text
        </Button>
      )}
      {all.map((stretch) => (
        <Fragment key={stretch.page}>
          {stretch.page && <h4>Page {stretch.page}</h4>}
          <Marked stretch={stretch} passage={passage} />
        </Fragment>
      ))}
      {query.error && <Notice tone="danger">{query.error.message}</Notice>}
      {query.hasNextPage && (
        <Button busy={query.isFetchingNextPage} onClick={showMore}>
          Show more text
        </Button>
      )}
    </div>
  );
}

function Marked({ stretch, passage }: { stretch: Stretch; passage?: Passage }) {
  const [from, to] = [passage?.start, passage?.end].map((offset = 0) => Math.max(offset - stretch.start, 0));
  const part = (start?: number, end?: number) => stretch.codePoints.slice(start, end).join("");
  const cited = part(from, to);
  return (
    <p>
      {part(0, from)}
      {cited && <mark>{cited}</mark>}
      {part(to)}
    </p>
  );
}
