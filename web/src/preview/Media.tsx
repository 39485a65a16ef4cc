/** Files that can only be shown whole: images, sound, video and PDFs. */

import { lazy, useCallback, useState } from "react";
import { Boundary } from "../ui/Boundary";
import { Loaded } from "../ui/States";
import { useContent } from "./content";
import { kindOf } from "./kinds";
import type { Cited } from "./pdf/Pdf";
import styles from "./Preview.module.css";
import { Unshown } from "./Viewer";

const Pdf = lazy(() => import("./pdf/Pdf"));

const MOST_BYTES = 64 * 2 ** 20;
const TOO_LARGE = <Unshown>This file is larger than 64 MiB.</Unshown>;

interface Props {
  name: string;
  address: string;
  size?: number;
  cited?: Cited;
}

export function Media({ size = 0, ...file }: Props) {
  if (size > MOST_BYTES) return TOO_LARGE;
  return ["image", "svg"].includes(kindOf(file.name)) ? <Picture {...file} /> : <Fetched {...file} />;
}

/** In an `img`, an SVG runs no script and fetches nothing. */
function Picture({ name, address }: Props) {
  const [hasFailed, setFailed] = useState(false);
  if (hasFailed) return <Unshown>The browser cannot show this image.</Unshown>;
  return (
    <div className={styles.stage}>
      <img src={address} alt={name} onError={() => setFailed(true)} />
    </div>
  );
}

function Fetched({ name, address, cited }: Props) {
  const kind = kindOf(name);
  return (
    <Loaded query={useContent(address, MOST_BYTES)}>
      {({ bytes, isCut }) => {
        if (isCut) return TOO_LARGE;
        if (kind !== "pdf")
          return <Player name={name} bytes={bytes} Tag={kind === "audio" ? kind : "video"} />;
        return (
          <Boundary>
            <Pdf bytes={bytes} cited={cited} />
          </Boundary>
        );
      }}
    </Loaded>
  );
}

/** It plays from memory, since the server sends no ranges and one could not seek otherwise. */
function Player({ name, bytes, Tag }: { name: string; bytes: BlobPart; Tag: "audio" | "video" }) {
  const [hasFailed, setFailed] = useState(false);
  const load = useCallback(
    (player: HTMLMediaElement | null) => {
      const address = URL.createObjectURL(new Blob([bytes]));
      player?.setAttribute("src", address);
      return () => URL.revokeObjectURL(address);
    },
    [bytes],
  );

  if (hasFailed) return <Unshown>The browser cannot play this file.</Unshown>;
  return (
    <div className={styles.stage}>
      <Tag ref={load} controls aria-label={name} onError={() => setFailed(true)} />
    </div>
  );
}
