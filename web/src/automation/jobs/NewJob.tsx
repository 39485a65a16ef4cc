/** Starts a job. What is typed outlasts a closed dialog and a reload. */

import { Plus, Trash2 } from "lucide-react";
import { useLocation } from "wouter";
import { api, body } from "../../api/client";
import { Amount, Segments } from "../../forms/controls";
import { FormDialog } from "../../forms/FormDialog";
import { Button, IconButton } from "../../ui/Button";
import { Field, TextArea } from "../../ui/Field";
import { stored, useStore } from "../../ui/stored";
import { AgentField } from "../fields";
import parts from "../parts.module.css";
import styles from "./Jobs.module.css";

const MAX_TASKS = 10;
const MODES = { alone: "Alone", parallel: "Parallel", pipeline: "Pipeline", debate: "Debate" };
const ABOUT = {
  alone: "One agent does one task. The result comes to your inbox.",
  parallel: "The tasks run at the same time. They share a blackboard, and can write to each other.",
  pipeline: "The tasks run in this order, and each gets the result of the one before.",
  debate: "Each side gives its position and answers the others. A last step weighs them.",
};

interface Task {
  prompt: string;
  agent: string | null;
}

const NO_TASK: Task = { prompt: "", agent: null };
const BLANK = { mode: "alone" as keyof typeof MODES, tasks: [NO_TASK, NO_TASK], rounds: 2 as number | null };

export function NewJob({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const store = stored("own.job", BLANK);
  const draft = useStore(store);
  const { mode, tasks } = draft;
  const edit = (fields: Partial<typeof BLANK>) => store.set({ ...draft, ...fields });
  const used = mode === "alone" ? tasks.slice(0, 1) : tasks;
  const noun = mode === "debate" ? "Side" : "Task";

  async function start() {
    const rounds = (mode === "debate" && draft.rounds) || undefined;
    const job = await body(
      api.POST("/jobs", { body: { tasks: used, mode: mode === "alone" ? undefined : mode, rounds } }),
    );
    store.set(BLANK);
    navigate(`/jobs/${job.id}`);
  }

  return (
    <FormDialog title="New job" action="Start" wide save={start} onClose={onClose}>
      <Segments label="How it runs" options={MODES} value={mode} onValue={(mode) => edit({ mode })} />
      <p className="muted">{ABOUT[mode]}</p>
      {used.map((task, index) => {
        const name = mode === "alone" ? noun : `${noun} ${index + 1}`;
        const change = (fields: Partial<Task>) => edit({ tasks: tasks.with(index, { ...task, ...fields }) });
        return (
          <div key={index} role="group" aria-label={name} className={styles.task}>
            <Field label={name}>
              <TextArea
                required
                data-autofocus={index === 0 || undefined}
                value={task.prompt}
                onChange={({ target }) => change({ prompt: target.value })}
              />
            </Field>
            <AgentField value={task.agent} onValue={(agent) => change({ agent })} />
            {used.length > 2 && (
              <IconButton
                label={`Remove ${name.toLowerCase()}`}
                icon={Trash2}
                onClick={() => edit({ tasks: tasks.toSpliced(index, 1) })}
              />
            )}
          </div>
        );
      })}
      {mode !== "alone" && tasks.length < MAX_TASKS && (
        <Button icon={Plus} className={parts.start} onClick={() => edit({ tasks: [...tasks, NO_TASK] })}>
          Add a {noun.toLowerCase()}
        </Button>
      )}
      {mode === "debate" && (
        <div className={parts.start}>
          <Field label="Rounds">
            <Amount
              required
              min={1}
              max={5}
              step={1}
              value={draft.rounds}
              onValue={(rounds) => edit({ rounds })}
            />
          </Field>
        </div>
      )}
    </FormDialog>
  );
}
