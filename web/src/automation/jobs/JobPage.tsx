/** One job: how far it is, what it needs, and what came of it. */

import { useQuery } from "@tanstack/react-query";
import { CircleStop, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "../../api/client";
import { Section } from "../../forms/layout";
import settings from "../../forms/parts.module.css";
import { Markdown } from "../../markdown/Markdown";
import { Button, CopyButton } from "../../ui/Button";
import { Page } from "../../ui/Page";
import { Diagram } from "../diagram/Diagram";
import { Back, Fact, Facts, Found, Moment, useDeletion } from "../parts";
import { Board, Feedback } from "./Board";
import { Holdups } from "./Holdups";
import { causeOf, timeTaken } from "./JobList";
import { atJob, familyOf, isOpen, KINDS, useCancel, useHoldups, type Family, type Job } from "./queries";
import { stateOf, Status } from "./Status";
import { stepElement, Tree, usageOf } from "./Tree";

const WARNING = "It is erased for good, with its notices and the traces and files of its steps.";

export function JobPage({ id }: { id: string }) {
  return (
    <Found noun="job" query={useQuery(familyOf(id))}>
      {(family) => <OpenJob family={family} />}
    </Found>
  );
}

function OpenJob({ family }: { family: Family }) {
  const [job] = family;
  const holdups = useHoldups(family);
  const cancel = useCancel(job.id);
  const remove = useDeletion("job", WARNING, () => api.DELETE("/jobs/{job_id}", atJob(job.id)));
  const [opened, setOpened] = useState(
    job.steps.length === 1 && isOpen(job) ? [stepElement(job, job.steps[0]!.id)] : [],
  );

  function reveal(step: string) {
    const id = stepElement(job, step);
    setOpened([...opened, id]);
    document.getElementById(id)?.focus();
    requestAnimationFrame(() => document.getElementById(id)?.scrollIntoView());
  }

  const action = isOpen(job) ? (
    <Button icon={CircleStop} busy={cancel.isPending} onClick={() => cancel.mutate()}>
      Cancel
    </Button>
  ) : (
    <Button icon={Trash2} onClick={() => remove.mutate()}>
      Delete
    </Button>
  );
  const nodes = job.steps.map((step) => {
    const state = stateOf(step, holdups(job, [step]));
    return { id: step.id, needs: step.needs, state, detail: <Status state={state} /> };
  });
  return (
    <Page title={job.title} actions={action}>
      <Back href="/jobs">All jobs</Back>
      <Facts>
        <Fact name="Status">
          <span role="status">
            <Status state={stateOf(job, holdups(job))} />
          </span>
        </Fact>
        <Fact name="Origin">
          <Origin job={job} />
        </Fact>
        <Fact name="Started">
          <Moment time={job.created_at} />
          {job.ended_at && `, and took ${timeTaken(job)}`}
        </Fact>
        <Fact name="Usage">{usageOf(job)}</Fact>
      </Facts>
      <Holdups holdups={holdups(job)} />
      {job.result && (
        <Section title="Result" action={<CopyButton text={job.result} label="Copy the result" />}>
          <div className={settings.card}>
            <Markdown text={job.result} />
          </div>
        </Section>
      )}
      <Section title="Steps">
        {(job.kind === "workflow" || nodes.some(({ needs }) => needs.length)) && (
          <Diagram nodes={nodes} onChoose={reveal} />
        )}
        <Tree job={job} family={family} opened={opened} onOpened={setOpened} />
      </Section>
      <Board job={job} />
      <Feedback job={job} />
    </Page>
  );
}

function Origin({ job }: { job: Job }) {
  const { parent_id, routine_id, workflow_id, session_id } = job;
  if (parent_id)
    return (
      <>
        Delegated by a step of <Link href={`/jobs/${parent_id}`}>another job</Link>
      </>
    );
  if (routine_id)
    return (
      <>
        {causeOf(job)}, as a run of <Link href={`/routines/${routine_id}`}>its routine</Link>
      </>
    );
  if (workflow_id)
    return (
      <>
        A run of <Link href={`/workflows/${workflow_id}`}>its workflow</Link>
      </>
    );
  if (!session_id) return job.kind === "job" ? "Started by you" : KINDS[job.kind];
  return (
    <>
      {job.kind === "job" ? "Started" : "Delegated"} in <Link href={`/chat/${session_id}`}>a chat</Link>
    </>
  );
}
