/** The session's browser: watch the agent use it, take it over, and hand it back. */

import { useMutation, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { Maximize, Monitor, MonitorOff, Trash2, ZoomIn, ZoomOut } from "lucide-react";
import { useRef, useState } from "react";
import { api, body, inSession } from "../../api/client";
import { refresh } from "../../api/queries";
import { Button, IconButton } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { classes } from "../../ui/format";
import { Empty, Failure, Loading, Notice } from "../../ui/States";
import styles from "./Desktop.module.css";
import { Screen } from "./Screen";

type Status = Schemas["DesktopStatus"];

const LOOK_MS = 1500;
const MOST_HOSTS = 50;
const PATH = "/sessions/{session_id}/sandbox/desktop";
const TITLES: Record<Exclude<Status["state"], "running">, string> = {
  off: "The desktop is off",
  not_installed: "The desktop is not installed",
  not_started: "No browser yet",
  paused: "The browser is paused",
  failed: "The browser failed",
};

export default function Desktop({ sessionId }: { sessionId: string }) {
  const whole = useRef<HTMLDivElement>(null);
  const [isZoomed, setZoomed] = useState(false);
  const session = inSession(sessionId);
  const status = useQuery({
    queryKey: ["desktop", sessionId],
    queryFn: () => body(api.GET(PATH, session)),
    refetchInterval: LOOK_MS,
  });
  const { mutate, isPending } = useMutation({
    mutationFn: (call: () => Promise<unknown>) => call(),
    onSettled: () => refresh("desktop", sessionId),
  });
  const post = (action: "start" | "take-over" | "hand-back") =>
    mutate(() => api.POST(`${PATH}/${action}`, session));

  async function reset() {
    const isSure = await confirm({
      title: "Reset the browser?",
      danger: true,
      body: "It is shut down, and forgets its history and every sign-in.",
      action: "Reset",
    });
    if (isSure) mutate(() => api.DELETE(PATH, session));
  }

  if (!status.data)
    return status.error ? <Failure error={status.error} retry={status.refetch} /> : <Loading />;
  const { state, message, notice, taken_over: drives, blocked_hosts, may_approve } = status.data;
  const isThere = state !== "off" && state !== "not_installed";
  const hosts = blocked_hosts.slice(0, MOST_HOSTS);

  return (
    <div ref={whole} className={styles.desktop}>
      {(drives || (isThere && state !== "not_started")) && (
        <div className={classes(styles.bar, styles.controls)}>
          <span role="status">
            {drives
              ? "You have the browser. The agent waits, and is not shown what you type."
              : "The agent has the browser."}
          </span>
          <IconButton label="Reset the browser" icon={Trash2} onClick={reset} />
          {state === "running" && (
            <IconButton
              label={isZoomed ? "Fit the screen" : "True size"}
              icon={isZoomed ? ZoomOut : ZoomIn}
              onClick={() => setZoomed(!isZoomed)}
            />
          )}
          {document.fullscreenEnabled && (
            <IconButton
              label="Full screen"
              icon={Maximize}
              onClick={() =>
                document.fullscreenElement ? document.exitFullscreen() : whole.current?.requestFullscreen()
              }
            />
          )}
          <Button
            kind="primary"
            disabled={isPending}
            onClick={() => post(drives ? "hand-back" : "take-over")}
          >
            {drives ? "Hand back" : "Take over"}
          </Button>
        </div>
      )}
      <div role="status" className={styles.word}>
        {notice && <Notice tone="warning">{notice}</Notice>}
      </div>
      {hosts.length > 0 && (
        <div className={styles.word}>
          <Notice
            action={
              may_approve && (
                <Button
                  disabled={isPending}
                  onClick={() => mutate(() => api.POST(`${PATH}/hosts`, { ...session, body: { hosts } }))}
                >
                  Allow
                </Button>
              )
            }
          >
            <span className={styles.hosts}>Blocked: {hosts.join(", ")}.</span>{" "}
            {may_approve
              ? "Allow what the page needs, and load it again."
              : "Only an operator can allow more."}
          </Notice>
        </div>
      )}
      {state === "running" ? (
        <Screen sessionId={sessionId} drives={drives} isZoomed={isZoomed} />
      ) : (
        <Empty
          icon={isThere ? Monitor : MonitorOff}
          title={TITLES[state]}
          action={
            isThere && (
              <Button disabled={isPending} onClick={() => post("start")}>
                {isPending ? "Starting…" : "Start the browser"}
              </Button>
            )
          }
        >
          {message}
        </Empty>
      )}
    </div>
  );
}
