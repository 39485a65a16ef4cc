import { useQuery } from "@tanstack/react-query";
import { every, type Call, type Turn } from "@turnkeep/client";
import { Ban, Check, CircleAlert, Clock } from "lucide-react";
import { api } from "../../api/client";
import { Button } from "../../ui/Button";
import { Badge, Spinner } from "../../ui/States";
import { complain } from "../../ui/toasts";
import { Arguments } from "./Arguments";
import { Fold } from "./Fold";
import styles from "./Turn.module.css";

const OUTCOMES = {
  ok: { icon: Check, badge: null },
  error: { icon: CircleAlert, badge: <Badge tone="danger">Failed</Badge> },
  denied: { icon: Ban, badge: <Badge>Denied</Badge> },
  interrupted: { icon: CircleAlert, badge: <Badge tone="warning">Interrupted</Badge> },
};
// More than this would freeze the page.
const SHOWN_CHARACTERS = 500_000;
// eslint-disable-next-line no-control-regex
const TERMINAL_CODE = /\u001b\[[0-9;?]*[A-Za-z]/g;

export function ToolCall({ call, turn }: { call: Call; turn: Turn }) {
  const outcome = call.status && OUTCOMES[call.status];
  const Icon = outcome?.icon ?? (call.started && turn.status === "running" ? Spinner : Clock);
  const summary = (
    <>
      <Icon />
      <strong>{call.name}</strong>
      <code className="truncated">{gist(call.arguments)}</code>
      {outcome?.badge}
    </>
  );

  return (
    <div className={styles.call}>
      <Fold summary={summary} className={styles.callFold}>
        <Details call={call} turn={turn} />
      </Fold>
      {call.output && (
        <div
          className={styles.output}
          role="log"
          aria-live="off"
          aria-label={`Output of ${call.name}`}
          tabIndex={0}
        >
          <pre>{call.output.replace(TERMINAL_CODE, "")}</pre>
        </div>
      )}
    </div>
  );
}

function Details({ call, turn }: { call: Call; turn: Turn }) {
  const path = { session_id: turn.session_id, turn_id: turn.id };
  const whole = useQuery({
    queryKey: ["calls", turn.id, call.call_id],
    queryFn: async () => {
      const calls = await every((query) =>
        api.GET("/sessions/{session_id}/turns/{turn_id}/calls", { params: { path, query } }),
      );
      return calls.find((each) => each.call_id === call.call_id) ?? call;
    },
    enabled: false,
  });
  const shown = (call.truncated && whole.data?.status && whole.data) || call;
  const result =
    shown.result.length > SHOWN_CHARACTERS
      ? `${shown.result.slice(0, SHOWN_CHARACTERS)}\n[The rest is in the export.]`
      : shown.result;

  return (
    <div className={styles.details}>
      <Arguments value={shown.arguments} />
      {result && (
        <dl className={styles.arguments}>
          <div>
            <dt>result</dt>
            <dd>
              <pre tabIndex={0}>{result.replace(TERMINAL_CODE, "")}</pre>
            </dd>
          </div>
        </dl>
      )}
      {shown.truncated && shown.status && (
        <Button busy={whole.isFetching} onClick={() => whole.refetch({ throwOnError: true }).catch(complain)}>
          Show all
        </Button>
      )}
    </div>
  );
}

/** The first argument that is text: a command, a path or a query. */
function gist(value: unknown): string {
  const values = value && typeof value === "object" ? Object.values(value) : [];
  return (values.find((each) => typeof each === "string") ?? "").slice(0, 200);
}
