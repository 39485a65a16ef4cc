/** Form controls. */

import { Search } from "lucide-react";
import { cloneElement, useId, type ComponentProps, type ReactElement, type ReactNode } from "react";
import styles from "./Field.module.css";
import { classes } from "./format";

interface FieldProps {
  label: string;
  hint?: ReactNode;
  children: ReactElement<ComponentProps<"input">>;
}

/** Gives one control its label and a hint. */
export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div className={styles.field}>
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Input({ className, ...rest }: ComponentProps<"input">) {
  return <input className={classes(styles.control, className)} {...rest} />;
}

export function TextArea({ className, ...rest }: ComponentProps<"textarea">) {
  return <textarea dir="auto" className={classes(styles.control, styles.area, className)} {...rest} />;
}

export function Select({ className, ...rest }: ComponentProps<"select">) {
  return <select className={classes(styles.control, className)} {...rest} />;
}

export function Checkbox({
  label,
  hint,
  ...rest
}: ComponentProps<"input"> & { label: string; hint?: ReactNode }) {
  return (
    <label className={styles.check}>
      <input type="checkbox" {...rest} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

export function SearchInput({ label, className, ...rest }: ComponentProps<"input"> & { label: string }) {
  return (
    <div className={classes(styles.search, className)}>
      <Search />
      <Input type="search" aria-label={label} placeholder={label} autoComplete="off" {...rest} />
    </div>
  );
}
