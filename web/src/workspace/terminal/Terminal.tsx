import type { Terminal as Screen } from "@xterm/xterm";
import { SquareTerminal } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Button } from "../../ui/Button";
import { Checkbox } from "../../ui/Field";
import { Empty, Notice, Spinner } from "../../ui/States";
import { stored, useStore } from "../../ui/stored";
import { Line, type State } from "./line";
import { openScreen } from "./screen";
import styles from "./Terminal.module.css";

// It is a choice, since xterm.js then ignores text that comes without keys, as from a phone's keyboard.
const forScreenReader = stored("terminal.screen-reader", false);

export default function Terminal({ sessionId, isShown }: { sessionId: string; isShown: boolean }) {
  const room = useRef<HTMLDivElement>(null);
  const foot = useRef<HTMLDivElement>(null);
  const screen = useRef<Screen>(null);
  const [state, setState] = useState<State>({ name: "connecting" });
  const [attempt, setAttempt] = useState(0);
  const isSpoken = useStore(forScreenReader);

  useEffect(() => {
    const ending = new AbortController();
    screen.current = openScreen(room.current!, ending.signal);
    screen.current.attachCustomKeyEventHandler((event) => {
      // A shell needs Tab and Escape for itself.
      const leaves = event.shiftKey && event.key === "Escape";
      if (leaves) foot.current?.focus();
      return !leaves;
    });
    return () => ending.abort();
  }, []);

  useEffect(() => {
    const line = new Line(sessionId, screen.current!, setState);
    return () => line.close();
  }, [sessionId, attempt]);

  useEffect(() => {
    screen.current!.options.screenReaderMode = isSpoken;
  }, [isSpoken]);

  // Someone who moves through the tabs by keys is not pulled in.
  useEffect(() => {
    if (isShown && !document.activeElement?.matches(":focus-visible")) screen.current?.focus();
  }, [isShown]);

  function startAgain() {
    setState({ name: "connecting" });
    setAttempt(attempt + 1);
    screen.current?.focus();
  }

  const isOff = state.name === "ended" && state.code === "sandbox_unavailable";
  return (
    <>
      {isOff && (
        <Empty icon={SquareTerminal} title="The terminal needs the sandbox">
          {state.message}
        </Empty>
      )}
      <div hidden={isOff} className={styles.terminal}>
        <div ref={room} className={styles.room} />
        <div role="status" className={styles.word}>
          {state.name === "open" && state.isReplacement && (
            <Notice>The last shell ended while the connection was down. This is a new one.</Notice>
          )}
          {state.name === "ended" && !isOff && (
            <Notice
              action={
                <Button onClick={startAgain}>
                  {state.code === "terminal_taken_over" ? "Use it here" : "Start a new shell"}
                </Button>
              }
            >
              {state.message}
            </Notice>
          )}
        </div>
        <div ref={foot} tabIndex={-1} className={styles.foot}>
          <span role="status">
            {state.name.endsWith("connecting") ? (
              <>
                <Spinner /> {state.name === "connecting" ? "Connecting…" : "Reconnecting…"}
              </>
            ) : (
              <span className={styles.keys}>Shift-Esc leaves the terminal</span>
            )}
          </span>
          <Checkbox
            label="Screen reader mode"
            checked={isSpoken}
            onChange={(event) => forScreenReader.set(event.target.checked)}
          />
        </div>
      </div>
    </>
  );
}
