/** The frame around a file that is shown: its name and controls, above its content. */

import { ArrowLeft, Download, EyeOff } from "lucide-react";
import { useEffect, useRef, type ReactNode } from "react";
import { IconButton, iconButtonClass } from "../ui/Button";
import { Empty, Notice } from "../ui/States";
import { FileIcon } from "./kinds";
import styles from "./Preview.module.css";

export interface ViewerProps {
  name: string;
  detail?: ReactNode;
  /** Where it can be downloaded. */
  address?: string;
  controls?: ReactNode;
  onBack?: () => void;
}

export function Viewer({
  name,
  detail,
  address,
  controls,
  onBack,
  children,
}: ViewerProps & { children: ReactNode }) {
  const back = useRef<HTMLButtonElement>(null);
  // It takes the place of the list that had the focus.
  useEffect(() => back.current?.focus(), []);

  return (
    <div className={styles.viewer}>
      <div className={styles.bar}>
        {onBack ? (
          <IconButton ref={back} label="Back" icon={ArrowLeft} onClick={onBack} />
        ) : (
          <FileIcon path={name} />
        )}
        <div className={styles.name}>
          <h3 className="truncated" title={name}>
            <bdi>{name}</bdi>
          </h3>
          {detail && <small className="truncated">{detail}</small>}
        </div>
        <div className={styles.controls}>
          {controls}
          {address && <DownloadLink address={address} />}
        </div>
      </div>
      {children}
    </div>
  );
}

export function DownloadLink({ address, label = "Download" }: { address: string; label?: string }) {
  return (
    <a href={address} download aria-label={label} title={label} className={iconButtonClass}>
      <Download />
    </a>
  );
}

/** A word about the content, between it and the bar. */
export function Remark({ tone, children }: { tone?: "warning"; children: ReactNode }) {
  return (
    <div className={styles.remark}>
      <Notice tone={tone}>{children}</Notice>
    </div>
  );
}

export function Unshown({ children }: { children: ReactNode }) {
  return (
    <Empty icon={EyeOff} title="No preview">
      {children} Download it to open it.
    </Empty>
  );
}
