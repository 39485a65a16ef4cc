/** How a page of forms and lists is laid out, and how it tells of a failure. */

import { useEffect, useId, useRef, type ComponentProps, type ReactNode } from "react";
import { Button } from "../ui/Button";
import { Empty, Notice } from "../ui/States";
import styles from "./parts.module.css";

interface SectionProps {
  title: string;
  about?: ReactNode;
  action?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, about, action, children }: SectionProps) {
  const id = useId();
  return (
    <section aria-labelledby={id} className={styles.section}>
      <div className={styles.heading}>
        <h2 id={id}>{title}</h2>
        {action}
        {about && <p className="muted">{about}</p>}
      </div>
      {children}
    </section>
  );
}

export interface Labelled {
  id: string;
  "aria-describedby"?: string;
}

interface SettingProps {
  label: string;
  hint?: ReactNode;
  marks?: ReactNode;
  children: (labelled: Labelled) => ReactNode;
}

/** A label with its control beside it. Several stand in a `SettingList`. */
export function Setting({ label, hint, marks, children }: SettingProps) {
  const id = useId();
  return (
    <div className={styles.setting}>
      <div>
        <div className={styles.line}>
          <label htmlFor={id}>{label}</label>
          {marks}
        </div>
        {hint && <small id={`${id}-hint`}>{hint}</small>}
      </div>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
    </div>
  );
}

export function SettingList({ children }: { children: ReactNode }) {
  return <div className={styles.settings}>{children}</div>;
}

/** Fields that may be shown only to be read. */
export function Fields({ isLocked, children }: { isLocked: boolean; children: ReactNode }) {
  return (
    <fieldset disabled={isLocked} role="none" className={styles.fields}>
      {children}
    </fieldset>
  );
}

/** Holds the place of a list that is empty. */
export function Vacant(props: ComponentProps<typeof Empty>) {
  return (
    <div className={styles.vacant}>
      <Empty {...props} />
    </div>
  );
}

export function More({ label, children }: { label: string; children: ReactNode }) {
  return (
    // A browser cannot point out a fault in a field that is folded away.
    <details className={styles.more} onInvalidCapture={(event) => (event.currentTarget.open = true)}>
      <summary>{label}</summary>
      <div className={styles.stack}>{children}</div>
    </details>
  );
}

interface FormProps {
  /** What the bar at the bottom says. Without it there is nothing to save, and no bar. */
  unsaved: string | false;
  action?: string;
  saving: { isPending: boolean; error: Error | null };
  onSave: () => void;
  onDiscard: () => void;
  children: ReactNode;
}

export function Form({ unsaved, action = "Save", saving, onSave, onDiscard, children }: FormProps) {
  return (
    <form
      className={styles.form}
      onSubmit={(event) => {
        event.preventDefault();
        if (unsaved) onSave();
      }}
    >
      {children}
      {unsaved && (
        <div className={styles.saveBar}>
          <Problem error={saving.error} />
          <div>
            <span>{unsaved}</span>
            <Button onClick={onDiscard}>Discard</Button>
            <Button type="submit" kind="primary" busy={saving.isPending}>
              {action}
            </Button>
          </div>
        </div>
      )}
    </form>
  );
}

/** The buttons at the end of a dialog that is a form. */
export function Submit({
  label = "Save",
  busy,
  onCancel,
}: {
  label?: string;
  busy?: boolean;
  onCancel: () => void;
}) {
  return (
    <>
      <Button onClick={onCancel}>Cancel</Button>
      <Button type="submit" kind="primary" busy={busy}>
        {label}
      </Button>
    </>
  );
}

/** How something went. It scrolls into view, since a dialog may be longer than the screen. */
export function Outcome({ tone, text }: { tone: "good" | "danger"; text: string }) {
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => void element.current?.scrollIntoView({ block: "nearest" }), [text]);
  return (
    <div ref={element} role={tone === "good" ? "status" : undefined} className={styles.outcome}>
      <Notice tone={tone}>
        <Prose text={text} />
      </Notice>
    </div>
  );
}

export function Problem({ error }: { error: { message: string } | null }) {
  return error && <Outcome tone="danger" text={error.message} />;
}

/** The server writes names between backticks. */
export function Prose({ text }: { text: string }) {
  return text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

/** For a mutation whose failure is shown as a `Problem`. */
export const SHOWS_ERROR = { showsError: true };
