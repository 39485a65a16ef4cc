import type { ComponentProps } from "react";
import styles from "./Switch.module.css";

/** On or off. It needs a label from whoever places it. */
export function Switch(props: ComponentProps<"input">) {
  return <input type="checkbox" role="switch" className={styles.switch} {...props} />;
}
