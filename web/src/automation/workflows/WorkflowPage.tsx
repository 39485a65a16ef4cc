/** One workflow: its graph, and its runs. */

import { Pencil, Play, Trash2 } from "lucide-react";
import { useLocation } from "wouter";
import { api } from "../../api/client";
import { Section } from "../../forms/layout";
import { Button, IconButton } from "../../ui/Button";
import { Page } from "../../ui/Page";
import { Diagram } from "../diagram/Diagram";
import { JobList } from "../jobs/JobList";
import { Back, Fact, Facts, useDeletion } from "../parts";
import styles from "../parts.module.css";
import { allNeeds, draftOf, summaryOf } from "./draft";
import { atWorkflow, type Workflow } from "./queries";
import { useStart } from "./starting";

const WARNING = "Its past runs stay among the jobs, and one that has begun goes on.";

export function WorkflowPage({ workflow }: { workflow: Workflow }) {
  const { id, description, project_dir } = workflow;
  const [, navigate] = useLocation();
  const { start, isStarting, dialog } = useStart();
  const remove = useDeletion("workflow", WARNING, () =>
    api.DELETE("/workflows/{workflow_id}", atWorkflow(id)),
  );
  const nodes = draftOf(workflow).steps.map((step) => ({
    id: step.id,
    needs: allNeeds(step),
    detail: summaryOf(step),
  }));

  const actions = (
    <>
      <Button kind="primary" icon={Play} busy={isStarting} onClick={() => start(workflow)}>
        Run
      </Button>
      <IconButton label="Edit" icon={Pencil} onClick={() => navigate(`/workflows/${id}/edit`)} />
      <IconButton label="Delete" icon={Trash2} onClick={() => remove.mutate()} />
    </>
  );
  return (
    <Page title={workflow.name} actions={actions}>
      <Back href="/workflows">All workflows</Back>
      {description && (
        <p dir="auto" tabIndex={0} className={styles.typed}>
          {description}
        </p>
      )}
      <Diagram nodes={nodes} onChoose={(step) => navigate(`/workflows/${id}/edit?step=${step}`)} />
      <Facts>
        <Fact name="Inputs">{Object.keys(workflow.inputs).join(", ") || "None"}</Fact>
        <Fact name="Folder">{project_dir && <code>{project_dir}</code>}</Fact>
        <Fact name="Approved in advance">{workflow.approved.join(", ")}</Fact>
      </Facts>
      <Section title="Runs">
        <JobList
          label="Runs"
          filter={{ workflow_id: id }}
          empty={<p className="muted">It has not run yet.</p>}
        />
      </Section>
      {dialog}
    </Page>
  );
}
