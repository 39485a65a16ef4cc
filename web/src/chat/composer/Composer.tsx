/** Where a message is written. It stays usable while an answer streams. */

import { isLive, type Timeline } from "@turnkeep/client";
import { ArrowUp, Paperclip, Square, X } from "lucide-react";
import { useEffect, useLayoutEffect, useRef, useState, type KeyboardEvent } from "react";
import { api, inSession } from "../../api/client";
import { IconButton } from "../../ui/Button";
import { isComposing } from "../../ui/hooks";
import { useStore } from "../../ui/stored";
import { complain } from "../../ui/toasts";
import { draftOf, uploads } from "../drafts";
import type { Letter } from "../outbox";
import { lastOrdinal } from "../pending";
import { addFiles } from "../starting";
import { Chips } from "./Chips";
import { useOffers, type Offer } from "./completions";
import styles from "./Composer.module.css";
import { COMPOSER_ID, focusComposer } from "./focus";
import { isSending } from "./keys";
import { Offers, OFFERS_ID, offerId } from "./Offers";
import { Pickers } from "./Pickers";
import { reply, send } from "./sending";

const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export function Composer({ sessionId, timeline }: { sessionId?: string; timeline?: Timeline }) {
  const store = draftOf(sessionId);
  const draft = useStore(store);
  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [caret, setCaret] = useState(0);
  const [active, setActive] = useState(0);
  const [isDismissed, setDismissed] = useState(true);
  const [isWorking, setWorking] = useState(false);

  const offered = useOffers(draft.text, caret);
  const offers = isDismissed ? null : offered;
  const offer = offers?.[Math.min(active, offers.length - 1)];
  const live = timeline?.items.findLast(({ turn }) => isLive(turn))?.turn;
  // The server would take a message for the secret, and a draft is kept in the browser.
  const awaitsSecret = !!timeline?.gates.some(({ kind }) => kind === "credential");
  const isUploading = useStore(uploads).some((each) => each.sessionId === sessionId);
  const canSend = !!(draft.text.trim() || draft.files.length) && !isUploading && !isWorking && !awaitsSecret;

  useEffect(() => {
    const element = field.current;
    element?.setSelectionRange(element.value.length, element.value.length);
    focusComposer();
  }, []);

  // Stop and the cards vanish when they are used, and leave the focus nowhere.
  const turnState = live?.status;
  useEffect(() => {
    if (document.activeElement === document.body && getSelection()?.isCollapsed) focusComposer();
  }, [turnState, awaitsSecret]);

  useLayoutEffect(() => {
    const element = field.current!;
    element.style.height = "0";
    element.style.height = `${element.scrollHeight}px`;
  }, [draft.text]);

  function submit(delivery: Letter["delivery"] = "after") {
    if (!canSend) return;
    setWorking(true);
    focusComposer();
    send(sessionId, delivery, lastOrdinal(timeline))
      .catch(complain)
      .finally(() => setWorking(false));
  }

  function take(taken: Offer) {
    const [next, place] = taken.take(draft);
    store.set(next);
    setDismissed(true);
    requestAnimationFrame(
      () => field.current?.value === next.text && field.current.setSelectionRange(place, place),
    );
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isComposing(event)) return;
    const step = STEPS[event.key];
    const isComplete = offer?.take(draft)[0].text === draft.text;

    if (offers && event.key === "Escape") setDismissed(true);
    else if (offers?.length && step) setActive((active + step + offers.length) % offers.length);
    else if (offer && !event.shiftKey && (event.key === "Tab" || (event.key === "Enter" && !isComplete)))
      take(offer);
    else if (isSending(event)) submit(event.ctrlKey || event.metaKey ? "inject" : "after");
    else return;
    event.preventDefault();
  }

  return (
    <>
      <Reply sessionId={sessionId} />
      <div className={styles.composer}>
        {offers && <Offers offers={offers} active={offer} onTake={take} />}
        <Chips sessionId={sessionId} />
        <textarea
          ref={field}
          id={COMPOSER_ID}
          aria-label="Message"
          aria-autocomplete="list"
          aria-controls={offer && OFFERS_ID}
          aria-activedescendant={offer && offerId(offers.indexOf(offer))}
          placeholder={
            awaitsSecret
              ? "Answer the card above first"
              : live
                ? "Add a thought while it answers"
                : "Message, / for commands, @ to mention"
          }
          dir="auto"
          rows={1}
          disabled={awaitsSecret}
          value={draft.text}
          onKeyDown={onKeyDown}
          onBlur={() => setDismissed(true)}
          onSelect={(event) => setCaret(event.currentTarget.selectionStart)}
          onChange={({ target }) => {
            store.set({ ...draft, text: target.value });
            setCaret(target.selectionStart);
            setActive(0);
            setDismissed(false);
          }}
          onPaste={(event) => {
            // Office programs put a picture of the copied text beside the text.
            const { files, types } = event.clipboardData;
            if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
            event.preventDefault();
            void addFiles(sessionId, [...files]);
          }}
        />
        <div className={styles.controls}>
          <input
            ref={picker}
            type="file"
            multiple
            hidden
            onChange={({ target }) => {
              void addFiles(sessionId, [...(target.files ?? [])]);
              target.value = "";
            }}
          />
          <IconButton label="Attach files" icon={Paperclip} onClick={() => picker.current?.click()} />
          <Pickers sessionId={sessionId} session={timeline?.session} />
          {live && (
            <IconButton
              kind="plain"
              label="Stop"
              icon={Square}
              className={styles.stop}
              onClick={() =>
                api
                  .POST("/sessions/{session_id}/stop", {
                    ...inSession(live.session_id),
                    body: { turn_id: live.id },
                  })
                  .catch(complain)
              }
            />
          )}
          <IconButton
            kind="primary"
            label="Send"
            icon={ArrowUp}
            className={styles.send}
            busy={isWorking}
            disabled={!canSend}
            onClick={() => submit()}
          />
        </div>
      </div>
    </>
  );
}

function Reply({ sessionId }: { sessionId?: string }) {
  const said = useStore(reply);
  if (!said || said.sessionId !== sessionId) return null;
  return (
    <div role="status" className={styles.reply}>
      <pre tabIndex={0}>{said.text}</pre>
      <IconButton label="Dismiss" icon={X} onClick={() => reply.set(null)} />
    </div>
  );
}
