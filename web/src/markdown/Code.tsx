import { lazy } from "react";
import { Boundary } from "../ui/Boundary";
import { CopyButton } from "../ui/Button";
import styles from "./Code.module.css";

const Highlighted = lazy(() => import("./Highlighted"));
const LONGEST_HIGHLIGHTED = 50_000;

/** `language` is a name such as "python", or a file's extension. */
export function Code({ text, language }: { text: string; language?: string }) {
  return (
    <div className={styles.code}>
      <div className={styles.bar}>
        <span className="truncated">{language || "text"}</span>
        <CopyButton text={text} label="Copy the code" />
      </div>
      <pre tabIndex={0}>
        <code>
          {language && text.length < LONGEST_HIGHLIGHTED ? (
            <Boundary fallback={text}>
              <Highlighted text={text} language={language} />
            </Boundary>
          ) : (
            text
          )}
        </code>
      </pre>
    </div>
  );
}
