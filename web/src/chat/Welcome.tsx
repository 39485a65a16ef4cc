/** What a first visit needs: what this is, what to try, and how far the model has come. */

import { useQuery } from "@tanstack/react-query";
import { BookOpen, GitBranch, PlugZap, SquareTerminal, type LucideIcon } from "lucide-react";
import { Link, useLocation } from "wouter";
import { FRESH_ENOUGH, MODEL_STAGES, modelStatus } from "../api/queries";
import { useMay } from "../api/rights";
import { buttonClass } from "../ui/Button";
import { bytes } from "../ui/format";
import logo from "../ui/logo.svg";
import { Notice, Progress } from "../ui/States";
import styles from "./Chat.module.css";
import { COMPOSER_ID } from "./composer/focus";
import { draftOf } from "./drafts";

const IDEAS: { icon: LucideIcon; title: string; detail: string; prompt?: string }[] = [
  {
    icon: PlugZap,
    title: "Pull the plug",
    detail: "Ask for something long, then close the tab or kill the server.",
    prompt: "Write a long story about a lighthouse keeper.",
  },
  { icon: BookOpen, title: "Ask your documents", detail: "Add files, and get answers that cite the page." },
  {
    icon: SquareTerminal,
    title: "Have it make a file",
    detail: "It works in a sandbox, and a rewind takes the files back too.",
    prompt: "Write a haiku to the file output/haiku.txt",
  },
  {
    icon: GitBranch,
    title: "Change your mind",
    detail: "Type while it answers, or edit a message to branch off.",
    prompt: "Plan three days in Lisbon.",
  },
];

export function Greeting() {
  return (
    <div className={styles.greeting}>
      <img src={logo} alt="" />
      <h2>What shall we work on?</h2>
    </div>
  );
}

export function Welcome() {
  const [, navigate] = useLocation();
  const status = useQuery({ ...modelStatus, ...FRESH_ENOUGH }).data;
  const isOperator = useMay("operate");

  function tryOut(prompt?: string) {
    if (!prompt) return navigate("/knowledge");
    draftOf().update((draft) => ({ ...draft, text: [draft.text, prompt].filter(Boolean).join("\n") }));
    document.getElementById(COMPOSER_ID)?.focus();
  }

  return (
    <div className={styles.welcome}>
      <Greeting />
      <div className={styles.ideas}>
        {IDEAS.map(({ icon: Icon, title, detail, prompt }) => (
          <button key={title} type="button" onClick={() => tryOut(prompt)}>
            <Icon />
            <strong>{title}</strong>
            <span>{detail}</span>
          </button>
        ))}
      </div>
      {status?.is_tiny_default && (
        <p className="muted">
          The built-in model is tiny: it needs no key, and is often wrong.{" "}
          {isOperator && <Link href="/settings/models">Add a stronger one</Link>}
        </p>
      )}
    </div>
  );
}

export function ModelStatus() {
  const status = useQuery({ ...modelStatus, ...FRESH_ENOUGH }).data;
  const isOperator = useMay("operate");
  if (!status || status.state === "ready") return null;

  if (status.state === "failed") {
    const action = isOperator && (
      <Link href="/settings/models" className={buttonClass()}>
        Models
      </Link>
    );
    return (
      <Notice tone="warning" action={action}>
        The default model is not ready. {status.error}
      </Notice>
    );
  }

  const [done, total] = [status.done_bytes ?? 0, status.total_bytes ?? 0];
  return (
    <div className={styles.preparing}>
      <p>
        <strong>{MODEL_STAGES[status.state]} the model</strong>
        <span className="muted">
          {total > 0 && `${bytes(done)} of ${bytes(total)}. `}You can send a message already.
        </span>
      </p>
      {total > 0 && <Progress label="The model's progress" share={done / total} />}
    </div>
  );
}
