/** How far uploading and indexing have come, and what could not be uploaded. */

import { useState } from "react";
import { Button } from "../ui/Button";
import { bytes, counted } from "../ui/format";
import { Notice, Progress, Spinner } from "../ui/States";
import { useStore } from "../ui/stored";
import styles from "./Knowledge.module.css";
import { sizeOf, waitingIn, type Base } from "./queries";
import { uploadsTo } from "./uploads";

const MOST_NAMED = 5;

export function Activity({ base }: { base: Base }) {
  const uploads = uploadsTo(base.id);
  const { files, left, bytes: allBytes, sentBytes, leftOut, refused } = useStore(uploads);

  // Progress counts from what was done when the work began, so that a large base does not look finished at once.
  const waiting = waitingIn(base);
  const settled = sizeOf(base) - waiting;
  const [before, setBefore] = useState(settled);
  if (settled < before || (!waiting && !left && settled !== before)) setBefore(settled);
  const indexed = settled - before;

  const dismiss = <Button onClick={() => uploads.dismiss()}>Dismiss</Button>;
  return (
    <>
      {left > 0 && (
        <div className={styles.activity}>
          <Spinner />
          <span>
            Uploading {counted(files, "file")}
            <small>
              {bytes(sentBytes)} of {bytes(allBytes)}. Keep this tab open.
            </small>
          </span>
          <Button kind="quiet" onClick={() => uploads.cancel()}>
            Cancel
          </Button>
          <Progress label="Uploading" share={(sentBytes + files - left) / (allBytes + files)} />
        </div>
      )}
      {waiting > 0 && !left && (
        <div className={styles.activity}>
          <Spinner />
          <span>
            Indexing {counted(waiting, "document")}
            <small>This goes on if you close the page.</small>
          </span>
          <Progress label="Indexing" share={indexed / (indexed + waiting)} />
        </div>
      )}
      {refused.length > 0 && (
        <Notice tone="danger" action={dismiss}>
          <strong>{counted(refused.length, "file")} could not be uploaded.</strong>
          {refused.slice(0, MOST_NAMED).map(({ file, error }, index) => (
            <p key={index}>
              <bdi>{file.name}</bdi>: {error.message}
            </p>
          ))}
          {refused.length > MOST_NAMED && <p>And {refused.length - MOST_NAMED} more.</p>}
          {refused.some(({ error }) => error.isPassing) && (
            <Button className={styles.again} onClick={() => uploads.retry()}>
              Try again
            </Button>
          )}
        </Notice>
      )}
      {leftOut > 0 && (
        <Notice action={!refused.length && dismiss}>
          Left out of the folder: {counted(leftOut, "item")}. Hidden files, keys, images, audio and files of
          unknown kinds are added only if you choose them one by one.
        </Notice>
      )}
    </>
  );
}
