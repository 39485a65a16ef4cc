/** Whether documents are found by meaning, or by keywords alone. */

import { useQuery } from "@tanstack/react-query";
import { api, body } from "../api/client";
import { modelName } from "../ui/format";
import { Notice } from "../ui/States";
import styles from "./Knowledge.module.css";
import { IDLE_POLL_MS } from "./queries";

const useStatus = () =>
  useQuery({
    queryKey: ["knowledge-status"],
    queryFn: () => body(api.GET("/knowledge-status")),
    refetchInterval: IDLE_POLL_MS,
  }).data;

export function EmbedderWarning() {
  const error = useStatus()?.embedder_error;
  if (!error) return null;
  return (
    <Notice tone="warning">
      <strong>The embedder is out of reach.</strong> Keywords still find every document. {error}
    </Notice>
  );
}

export function EmbedderNote() {
  const status = useStatus();
  if (!status || status.embedder_error) return null;

  const behind = status.counts.without_vectors;
  return (
    <p className={styles.note}>
      {status.embedder
        ? `Searches go by keywords and by meaning, with ${modelName(status.embedder)}.`
        : "Searches go by keywords alone, since the server has no embedder."}
      {status.embedder &&
        behind > 0 &&
        ` So far, only keywords find ${behind.toLocaleString("en")} of the documents.`}
    </p>
  );
}
