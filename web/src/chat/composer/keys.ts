import type { KeyboardEvent } from "react";
import { isComposing } from "../../ui/hooks";

/** Enter sends, unless it picks an input method's word. On a touch screen, which has no Shift, it breaks the line. */
export function isSending(event: KeyboardEvent): boolean {
  const isTouch = matchMedia("(pointer: coarse)").matches && !event.ctrlKey && !event.metaKey;
  return event.key === "Enter" && !event.shiftKey && !event.altKey && !isComposing(event) && !isTouch;
}
