/** Holds the socket open, tells when it is down, and has all that may have changed meanwhile read again. */

import { useEffect } from "react";
import { socket } from "../api/client";
import { refresh } from "../api/queries";
import { may } from "../api/rights";
import { useSettled } from "../ui/hooks";
import { Spinner } from "../ui/States";
import { useStore } from "../ui/stored";
import styles from "./Shell.module.css";

export function Connection() {
  const state = useStore(socket.state);
  const isLost = state === "lost";
  // A blip is not worth a word.
  const isStillLost = useSettled(isLost, 600) && isLost;
  useEffect(refreshAfterOutages, []);
  useEffect(keepConnected, []);

  return (
    <div role="status" className={styles.connection}>
      {isStillLost && (
        <span>
          <Spinner /> Reconnecting. Nothing is lost.
        </span>
      )}
      {state === "refused" && <span>The server refuses this page’s live connection. Try a reload.</span>}
    </div>
  );
}

function keepConnected() {
  if (may("chat")) socket.open();
  return () => socket.close();
}

function refreshAfterOutages() {
  let wasLost = false;
  return socket.state.subscribe(() => {
    const state = socket.state.get();
    // Even the first time, a session may have changed between the reading of the list and now.
    if (state === "open") void (wasLost ? refresh() : Promise.all([refresh("sessions"), refresh("work")]));
    wasLost = state === "lost";
  });
}
