/** Starts a run, after asking for its inputs if it has any, and goes to its page. */

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { api, body } from "../../api/client";
import { FormDialog } from "../../forms/FormDialog";
import { Field, TextArea } from "../../ui/Field";
import { atWorkflow, type Workflow } from "./queries";
import styles from "./Workflows.module.css";

export function useStart() {
  const [asked, setAsked] = useState<Workflow | null>(null);
  const atOnce = useMutation({ mutationFn: (workflow: Workflow) => run(workflow, {}) });
  return {
    start: (workflow: Workflow) => (Object.keys(workflow.inputs).length ? setAsked : atOnce.mutate)(workflow),
    isStarting: atOnce.isPending,
    dialog: asked && <Inputs workflow={asked} onClose={() => setAsked(null)} />,
  };
}

async function run({ id }: Workflow, inputs: Record<string, string>): Promise<void> {
  const job = await body(api.POST("/workflows/{workflow_id}/runs", { ...atWorkflow(id), body: { inputs } }));
  navigate(`/jobs/${job.id}`);
}

function Inputs({ workflow, onClose }: { workflow: Workflow; onClose: () => void }) {
  const [typed, setTyped] = useState(new Map<string, string>());
  return (
    <FormDialog
      title={`Run ${workflow.name}`}
      action="Start"
      save={() => run(workflow, Object.fromEntries(typed))}
      onClose={onClose}
    >
      {Object.entries(workflow.inputs).map(([name, usual]) => (
        <Field key={name} label={name}>
          <TextArea
            data-autofocus
            required={usual === null}
            className={styles.short}
            value={typed.get(name) ?? usual ?? ""}
            onChange={({ target }) => setTyped(new Map(typed).set(name, target.value))}
          />
        </Field>
      ))}
    </FormDialog>
  );
}
