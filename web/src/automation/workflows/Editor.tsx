/** Defines a workflow. What is not saved yet outlasts a reload. */

import { useMutation } from "@tanstack/react-query";
import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation, useSearchParams } from "wouter";
import { api, body } from "../../api/client";
import { cache } from "../../api/queries";
import { isSame, Text, VERBATIM } from "../../forms/controls";
import { Form, Section, SHOWS_ERROR } from "../../forms/layout";
import settings from "../../forms/parts.module.css";
import { Button, IconButton } from "../../ui/Button";
import { Checkbox, Field, TextArea } from "../../ui/Field";
import { Page } from "../../ui/Page";
import { stored, useStore } from "../../ui/stored";
import { Diagram } from "../diagram/Diagram";
import { Approvals, FolderField } from "../fields";
import { Back } from "../parts";
import { allNeeds, draftOf, faultsIn, fieldsOf, newStep, summaryOf, without, type Draft } from "./draft";
import { atWorkflow, workflowOf, type Workflow } from "./queries";
import { StepFields } from "./StepFields";
import styles from "./Workflows.module.css";

const MAX_STEPS = 100;

export function Editor({ workflow }: { workflow?: Workflow }) {
  const [, navigate] = useLocation();
  const [search] = useSearchParams();
  const saved = draftOf(workflow);
  const store = stored<Draft | null>(`own.workflow.${workflow?.id ?? "new"}`, null);
  const draft = useStore(store) ?? saved;
  const { steps } = draft;
  const placeOf = (id: string | null) =>
    Math.max(
      steps.findIndex(({ known }) => known === id),
      0,
    );
  const [wanted, choose] = useState(placeOf(search.get("step")));
  const chosen = Math.min(wanted, steps.length - 1);
  const back = workflow ? `/workflows/${workflow.id}` : "/workflows";

  const save = useMutation({
    async mutationFn() {
      const fields = fieldsOf(draft);
      const result = await body(
        workflow
          ? api.PUT("/workflows/{workflow_id}", { ...atWorkflow(workflow.id), body: fields })
          : api.POST("/workflows", { body: fields }),
      );
      store.set(null);
      cache.setQueryData(workflowOf(result.id).queryKey, result);
      navigate(`/workflows/${result.id}`);
    },
    meta: SHOWS_ERROR,
    onError(error) {
      const places = [...faultsIn(error, steps).keys()];
      if (!places.includes(chosen)) choose(places[0] ?? chosen);
    },
  });
  const faults = save.error ? faultsIn(save.error, steps) : new Map<number, string>();

  function edit(fields: Partial<Draft>) {
    const next = { ...draft, ...fields };
    store.set(isSame(next, saved) ? null : next);
    // A refusal names steps by their places.
    if (next.steps.length !== steps.length) save.reset();
  }

  function addStep() {
    edit({ steps: [...steps, newStep(steps)] });
    choose(steps.length);
  }

  const nodes = steps.map((step, index) => ({
    id: step.known,
    needs: allNeeds(step),
    detail: faults.has(index) ? "Has a fault" : summaryOf(step),
    state: faults.has(index) ? "failed" : undefined,
  }));
  const add = (
    <Button icon={Plus} disabled={steps.length >= MAX_STEPS} onClick={addStep}>
      Add a step
    </Button>
  );
  return (
    <Page title={workflow ? "Edit the workflow" : "New workflow"}>
      <Back href={back}>{workflow?.name ?? "All workflows"}</Back>
      <Form
        unsaved={draft !== saved && (workflow ? "Unsaved changes" : "Not saved yet")}
        action={workflow ? "Save" : "Create"}
        saving={{ isPending: save.isPending, error: faults.size ? null : save.error }}
        onSave={save.mutate}
        onDiscard={() => {
          store.set(null);
          navigate(back);
        }}
      >
        <div className={settings.card}>
          <Field label="Name">
            <Text required maxLength={500} dir="auto" value={draft.name} onValue={(name) => edit({ name })} />
          </Field>
          <Field label="Description">
            <TextArea
              className={styles.short}
              value={draft.description}
              onChange={({ target }) => edit({ description: target.value })}
            />
          </Field>
        </div>
        <Inputs inputs={draft.inputs} onChange={(inputs) => edit({ inputs })} />
        <Section
          title="Steps"
          about="Choose one to edit it. A step runs as soon as all that it needs have completed."
          action={add}
        >
          <Diagram nodes={nodes} chosen={steps[chosen]!.known} onChoose={(id) => choose(placeOf(id))} />
          <StepFields
            key={`${chosen} of ${steps.length}`}
            draft={draft}
            index={chosen}
            fault={faults.get(chosen)}
            onChange={(steps) => edit({ steps })}
            onRemove={() => edit({ steps: without(steps, chosen) })}
          />
        </Section>
        <Section title="For all steps">
          <div className={settings.card}>
            <FolderField
              none="A new workspace for each step"
              value={draft.project_dir}
              onValue={(project_dir) => edit({ project_dir })}
            />
            <Approvals
              agents={steps.map(({ agent }) => agent)}
              isInFolder={!!draft.project_dir}
              value={draft.approved}
              onValue={(approved) => edit({ approved })}
            />
          </div>
        </Section>
      </Form>
    </Page>
  );
}

function Inputs({
  inputs,
  onChange,
}: {
  inputs: Draft["inputs"];
  onChange: (inputs: Draft["inputs"]) => void;
}) {
  const add = (
    <Button icon={Plus} onClick={() => onChange([...inputs, ["", null]])}>
      Add an input
    </Button>
  );
  return (
    <Section title="Inputs" about="Values that you give when you start a run." action={add}>
      {inputs.map(([name, usual], index) => (
        <div key={index} role="group" aria-label={`Input ${index + 1}`} className={styles.input}>
          <Text
            {...VERBATIM}
            required
            aria-label="Input’s name"
            placeholder="Name"
            pattern="[A-Za-z_][A-Za-z0-9_]{0,63}"
            title="Letters, digits and underscores"
            value={name}
            onValue={(name) => onChange(inputs.with(index, [name, usual]))}
          />
          <TextArea
            aria-label="Default"
            placeholder="Default"
            className={styles.short}
            value={usual ?? ""}
            onChange={({ target }) => onChange(inputs.with(index, [name, target.value]))}
          />
          <Checkbox
            label="Required"
            checked={usual === null}
            onChange={({ target }) => onChange(inputs.with(index, [name, target.checked ? null : ""]))}
          />
          <IconButton
            label="Remove the input"
            icon={Trash2}
            onClick={() => onChange(inputs.toSpliced(index, 1))}
          />
        </div>
      ))}
    </Section>
  );
}
