import { useCallback, useLayoutEffect, useRef, useState } from "react";

const NEAR_END_PX = 40;
const NEAR_START_PX = 400;

/** Follows the end for as long as the reader stays there. When `offset` falls, turns have been put in front. */
export function useScrolling(offset: number, onNearStart: () => void) {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const seen = useRef({ follows: true, top: 0, height: 0, offset });
  const [isAtEnd, setAtEnd] = useState(true);

  const toEnd = useCallback(() => {
    seen.current.follows = true;
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);

  const reveal = useCallback((id: string) => {
    requestAnimationFrame(() => {
      const element = document.getElementById(id);
      if (element) seen.current.follows = false;
      element?.scrollIntoView();
    });
  }, []);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      seen.current.height = scroller.current?.scrollHeight ?? 0;
      if (seen.current.follows) toEnd();
    });
    for (const each of [scroller.current, content.current]) observer.observe(each!);
    return () => observer.disconnect();
  }, [toEnd]);

  useLayoutEffect(() => {
    const element = scroller.current!;
    if (offset < seen.current.offset) element.scrollBy(0, element.scrollHeight - seen.current.height);
    seen.current.offset = offset;
  }, [offset]);

  function onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current!;
    const gap = scrollHeight - scrollTop - clientHeight;
    // Growing text also moves the end away, so only a move upwards means that the reader has left.
    if (scrollTop < seen.current.top && gap > 1) seen.current.follows = false;
    else if (gap < NEAR_END_PX) seen.current.follows = true;
    seen.current.top = scrollTop;

    setAtEnd(seen.current.follows || gap < NEAR_END_PX);
    if (scrollTop < NEAR_START_PX && !seen.current.follows) onNearStart();
  }

  return { scroller, content, isAtEnd, toEnd, onScroll, reveal };
}
