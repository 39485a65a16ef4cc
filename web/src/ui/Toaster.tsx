import { CircleAlert, CircleCheck, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { IconButton } from "./Button";
import styles from "./Overlay.module.css";
import { useStore } from "./stored";
import { dismiss, toasts } from "./toasts";

export function Toaster() {
  const shown = useStore(toasts);
  const region = useRef<HTMLDivElement>(null);

  // Showing it anew puts it above a dialog that has opened since.
  useEffect(() => {
    region.current?.togglePopover(false);
    region.current?.togglePopover(true);
  }, [shown]);

  return (
    <div ref={region} popover="manual" className={styles.toasts}>
      {shown.map(({ id, text, isError }) => (
        <div key={id} role={isError ? "alert" : "status"}>
          {isError ? <CircleAlert /> : <CircleCheck />}
          <span>{text}</span>
          <IconButton label="Dismiss" icon={X} onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}
