import { Upload } from "lucide-react";
import { useState, type DragEvent, type ReactNode } from "react";
import styles from "./DropZone.module.css";
import { classes } from "./format";

interface Props {
  label: string;
  className?: string;
  onDrop: (dropped: DataTransfer) => void;
  children: ReactNode;
}

/** Takes files that are dropped anywhere on it. */
export function DropZone({ label, className, onDrop, children }: Props) {
  // Each child that the pointer crosses is entered and left.
  const [depth, setDepth] = useState(0);

  const withFiles = (act: (event: DragEvent) => void) => (event: DragEvent) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    act(event);
  };

  return (
    <div
      className={classes(styles.zone, className)}
      onDragEnter={withFiles(() => setDepth((now) => now + 1))}
      onDragLeave={withFiles(() => setDepth((now) => Math.max(now - 1, 0)))}
      onDragOver={withFiles((event) => (event.dataTransfer.dropEffect = "copy"))}
      onDrop={withFiles((event) => {
        setDepth(0);
        onDrop(event.dataTransfer);
      })}
    >
      {children}
      {depth > 0 && (
        <div className={styles.veil}>
          <Upload /> {label}
        </div>
      )}
    </div>
  );
}
