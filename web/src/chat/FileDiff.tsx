/** What a call to write or edit a file would do to it. */

import { useQuery } from "@tanstack/react-query";
import { ApiError, type Gate } from "@turnkeep/client";
import { structuredPatch } from "diff";
import type { ReactNode } from "react";
import { api } from "../api/client";
import { Exactly } from "../ui/Exactly";
import { Badge } from "../ui/States";
import styles from "./GateCard.module.css";

type Change = { path: string } & (
  { tool: "write_file"; content: string } | { tool: "edit_file"; old: string; new: string; every?: boolean }
);

const PATIENCE_MS = 500;
const SIGNS: Record<string, string> = { "+": styles.added!, "-": styles.removed! };

/** Where the outcome cannot be worked out, `fallback` is shown. */
export default function FileDiff({ gate, fallback }: { gate: Gate; fallback: ReactNode }) {
  const change = { ...(gate.arguments as object), tool: gate.tool } as Change;
  const { data } = useQuery({
    queryKey: ["workspace", gate.session_id, "diff", gate.id],
    queryFn: async () => compare(await read(gate.session_id, change.path), change),
  });
  if (!data) return fallback;

  return (
    <div className={styles.diff}>
      <p>
        <code>
          <Exactly text={change.path} />
        </code>
        {data.isNew && <Badge tone="good">New file</Badge>}
      </p>
      <pre tabIndex={0}>
        {data.hunks.map(({ newStart, lines }) => (
          <span key={newStart}>
            {!data.isNew && <span className="muted">{`Line ${newStart}`}</span>}
            {lines.map((line, index) => (
              <span key={index} className={SIGNS[line[0] ?? ""] ?? (line[0] === "\\" ? "muted" : undefined)}>
                <Exactly text={line} />
              </span>
            ))}
          </span>
        ))}
        {!data.hunks.length && <span className="muted">Nothing changes.</span>}
      </pre>
    </div>
  );
}

/** Null if there is no such file. */
async function read(session_id: string, path: string): Promise<string | null> {
  try {
    const params = { path: { session_id, path } };
    const { data } = await api.GET("/sessions/{session_id}/files/{path}", { params, parseAs: "arrayBuffer" });
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(data);
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  }
}

function compare(before: string | null, change: Change) {
  let after: string;
  if (change.tool === "write_file") {
    after = change.content;
  } else {
    const pieces = before?.split(change.old) ?? [];
    if (pieces.length < 2 || (pieces.length > 2 && !change.every)) return null;
    after = pieces.join(change.new);
  }
  const patch = structuredPatch("", "", before ?? "", after, "", "", { context: 3, timeout: PATIENCE_MS });
  return patch ? { hunks: patch.hunks, isNew: before === null } : null;
}
