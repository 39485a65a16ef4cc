import { Check, Copy, type LucideIcon } from "lucide-react";
import { useEffect, useState, type ComponentProps } from "react";
import styles from "./Button.module.css";
import { classes } from "./format";
import { Spinner } from "./States";
import { complain } from "./toasts";

type Kind = "plain" | "primary" | "quiet" | "danger";

interface Props extends ComponentProps<"button"> {
  kind?: Kind;
  icon?: LucideIcon;
  busy?: boolean;
}

/** For a link that should look like a button. */
export const buttonClass = (kind: Kind = "plain") => classes(styles.button, styles[kind]);
export const iconButtonClass = classes(styles.button, styles.quiet, styles.icon);

/** One that is busy does nothing, and yet is not disabled, which would drop the focus. */
export function Button({ kind, icon: Icon, busy, className, onClick, children, ...rest }: Props) {
  return (
    <button
      type="button"
      className={classes(buttonClass(kind), className)}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  label,
  kind = "quiet",
  className,
  ...rest
}: Props & { label: string; icon: LucideIcon }) {
  return (
    <Button
      kind={kind}
      aria-label={label}
      title={label}
      className={classes(styles.icon, className)}
      {...rest}
    />
  );
}

export function CopyButton({ text, label = "Copy", ...rest }: { text: string; label?: string }) {
  const [isCopied, setCopied] = useState(false);
  useEffect(() => {
    if (!isCopied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [isCopied]);

  return (
    <IconButton
      label={isCopied ? "Copied" : label}
      icon={isCopied ? Check : Copy}
      onClick={() => copy(text).then(() => setCopied(true), complain)}
      {...rest}
    />
  );
}

async function copy(text: string): Promise<void> {
  if (isSecureContext) return navigator.clipboard.writeText(text);

  // Over plain HTTP there is no clipboard but this one.
  const give = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", give);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", give);
  if (!isCopied) throw new Error("The browser did not let this page copy it.");
}
