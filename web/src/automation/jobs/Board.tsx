/** What a job's steps leave for each other, and what its owner tells them. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { every, type Schemas } from "@turnkeep/client";
import { useState } from "react";
import { api } from "../../api/client";
import { Problem, Section, SHOWS_ERROR } from "../../forms/layout";
import settings from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { TextArea } from "../../ui/Field";
import { ago, typedSince } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { stored, useStore } from "../../ui/stored";
import { Picker } from "../fields";
import styles from "./Jobs.module.css";
import { atJob, isOpen, pollFor, refreshJobs, type Job, type Step } from "./queries";

type Entry = Schemas["BoardEntry"];

export function Board({ job }: { job: Job }) {
  const { data = [] } = useQuery({
    queryKey: ["work", "board", job.id],
    queryFn: () =>
      every((query) => api.GET("/jobs/{job_id}/board", { params: { ...atJob(job.id).params, query } })),
    refetchInterval: pollFor([job]),
  });
  return (
    <>
      <Entries title="Blackboard" entries={data.filter(({ key }) => key !== null)} />
      <Entries title="Messages" entries={data.filter(({ key }) => key === null)} />
    </>
  );
}

function Entries({ title, entries }: { title: string; entries: Entry[] }) {
  if (!entries.length) return null;
  return (
    <Section title={title}>
      <Rows label={title}>
        {entries.map(({ key, author, recipient, text, created_at }, index) => (
          <Row
            key={index}
            title={
              <p dir="auto" className={styles.entry}>
                {key !== null && <strong>{key}</strong>}
                {text}
              </p>
            }
            detail={`From ${author ?? "you"}${recipient ? ` to ${recipient}` : ""} · ${ago(created_at)}`}
          />
        ))}
      </Rows>
    </Section>
  );
}

export function Feedback({ job }: { job: Job }) {
  const store = stored(`own.feedback.${job.id}`, "");
  const text = useStore(store);
  const [step, setStep] = useState<string | null>(null);
  const send = useMutation({
    mutationFn: (text: string) =>
      api.POST("/jobs/{job_id}/feedback", { ...atJob(job.id), body: { text, step } }),
    meta: SHOWS_ERROR,
    onSuccess(_, sent) {
      store.update((now) => typedSince(sent, now));
      setStep(null);
      return refreshJobs();
    },
  });

  const listeners = listenersOf(job);
  // What is being typed stays in view if the last listener ends meanwhile.
  if (!listeners.length && !text) return null;
  return (
    <Section
      title="Feedback"
      about={
        isOpen(job)
          ? "A step reads it before it goes on."
          : "The job is opened again, and its last steps answer."
      }
    >
      <form
        className={settings.stack}
        onSubmit={(event) => {
          event.preventDefault();
          send.mutate(text);
        }}
      >
        <TextArea
          aria-label="Your feedback"
          value={text}
          onChange={({ target }) => store.set(target.value)}
        />
        <Problem error={send.error} />
        <div className={styles.sending}>
          {(listeners.length > 1 || step) && (
            <Picker
              aria-label="For"
              none="For all steps"
              options={listeners.map(({ id }) => [id, `For ${id}`])}
              value={step}
              onValue={setStep}
            />
          )}
          <Button type="submit" kind="primary" disabled={!text.trim()} busy={send.isPending}>
            Send feedback
          </Button>
        </div>
      </form>
    </Section>
  );
}

/** The steps that can take feedback now. A delegation that has ended has handed its result on for good. */
function listenersOf(job: Job): Step[] {
  const agents = job.steps.filter(({ tool }) => !tool);
  if (isOpen(job)) return agents.filter(isOpen);
  if (job.kind === "delegation") return [];
  return agents.filter(({ id, turn_id }) => turn_id && !job.steps.some(({ needs }) => needs.includes(id)));
}
