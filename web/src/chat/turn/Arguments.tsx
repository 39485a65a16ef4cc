import { Exactly } from "../../ui/Exactly";
import styles from "./Turn.module.css";

/** Every argument of a call, by name. */
export function Arguments({ value }: { value: unknown }) {
  const entries =
    value && typeof value === "object" ? Object.entries(value) : [["arguments", value] as const];
  if (!entries.length) return <p className="muted">It has no arguments.</p>;
  return (
    <dl className={styles.arguments}>
      {entries.map(([name, each]) => (
        <div key={name}>
          <dt>
            <Exactly text={name} />
          </dt>
          <dd>
            <pre tabIndex={0}>
              <Exactly text={typeof each === "string" ? each : JSON.stringify(each, null, 2)} />
            </pre>
          </dd>
        </div>
      ))}
    </dl>
  );
}
