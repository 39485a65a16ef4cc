/** The form of one step. */

import { useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useRef } from "react";
import { Amount, Group, Segments, Text, VERBATIM } from "../../forms/controls";
import { More, Problem, Prose } from "../../forms/layout";
import settings from "../../forms/parts.module.css";
import { IconButton } from "../../ui/Button";
import { Checkbox, Field, TextArea } from "../../ui/Field";
import { AgentField, Picker, toolsOf } from "../fields";
import parts from "../parts.module.css";
import { outputsUsed, renamed, STEP_ID, type Draft, type StepDraft } from "./draft";
import styles from "./Workflows.module.css";

const KINDS = { prompt: "Ask an agent", tool: "Call a tool" };

interface Props {
  draft: Draft;
  index: number;
  fault?: string;
  onChange: (steps: StepDraft[]) => void;
  onRemove: () => void;
}

interface Part {
  step: StepDraft;
  edit: (fields: Partial<StepDraft>) => void;
}

export function StepFields({ draft: { steps, inputs }, index, fault, onChange, onRemove }: Props) {
  const step = steps[index]!;
  const edit = (fields: Partial<StepDraft>) => onChange(steps.with(index, { ...step, ...fields }));
  const others = steps.filter((each) => each !== step).map(({ known }) => known);
  const values = [
    ...new Set(inputs.flatMap(([name]) => (name ? `inputs.${name}` : []))),
    ...others.map((id) => `steps.${id}`),
  ];
  const card = useRef<HTMLDivElement>(null);
  const lastField = useRef<HTMLTextAreaElement>(null);

  function insert(value: string) {
    const field = lastField.current?.isConnected
      ? lastField.current
      : card.current?.querySelector("textarea");
    field?.focus();
    // As if it were typed: at the caret, and so that it can be undone.
    if (field) document.execCommand("insertText", false, `{{${value}}}`);
  }

  return (
    <div
      ref={card}
      role="group"
      aria-label={`Step ${step.known}`}
      className={settings.card}
      onFocus={({ target }) => target instanceof HTMLTextAreaElement && (lastField.current = target)}
    >
      <Problem error={fault ? { message: fault } : null} />
      <div className={parts.line}>
        <Segments label="What it does" options={KINDS} value={step.kind} onValue={(kind) => edit({ kind })} />
        <IconButton label="Remove the step" icon={Trash2} disabled={!others.length} onClick={onRemove} />
      </div>
      <div className={settings.columns}>
        <Field label="Step’s name">
          <Text
            {...VERBATIM}
            required
            pattern={STEP_ID}
            title="A letter, and then letters, digits, dashes and underscores"
            value={step.id}
            onValue={(id) => onChange(renamed(steps, index, id))}
          />
        </Field>
        <AgentField value={step.agent} onValue={(agent) => edit({ agent })} />
      </div>
      {step.kind === "tool" ? (
        <ToolFields step={step} edit={edit} />
      ) : (
        <Field label="Prompt">
          <TextArea required value={step.prompt} onChange={({ target }) => edit({ prompt: target.value })} />
        </Field>
      )}
      {values.length > 0 && (
        <div role="group" aria-label="Insert a value" className={styles.values}>
          <span className="muted">Insert</span>
          {values.map((value) => (
            <button key={value} type="button" onClick={() => insert(value)}>
              <code>{value}</code>
            </button>
          ))}
        </div>
      )}
      {others.length > 0 && <Needs step={step} others={others} edit={edit} />}
      <More label="Retries and time limit">
        <div className={settings.columns}>
          <Field label="Retries" hint="Further tries after a failure.">
            <Amount min={0} max={10} step={1} value={step.retries} onValue={(retries) => edit({ retries })} />
          </Field>
          <Field label="Seconds for each try" hint="A wait for your approval counts.">
            <Amount
              min={0}
              placeholder="No limit"
              value={step.timeout}
              onValue={(timeout) => edit({ timeout })}
            />
          </Field>
        </div>
      </More>
    </div>
  );
}

function Needs({ step, others, edit }: Part & { others: string[] }) {
  const used = outputsUsed(step);
  return (
    <Group label="Needs" hint="A step whose output it uses is always among them.">
      <div className={styles.needs}>
        {others.map((id) => (
          <Checkbox
            key={id}
            label={id}
            checked={used.includes(id) || step.needs.includes(id)}
            disabled={used.includes(id)}
            onChange={({ target }) =>
              edit({ needs: target.checked ? [...step.needs, id] : step.needs.filter((each) => each !== id) })
            }
          />
        ))}
      </div>
    </Group>
  );
}

/** As much of a JSON Schema as a field needs. */
interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
}

const takesText = (schema: Schema): boolean =>
  [schema.type].flat().includes("string") || !!schema.anyOf?.some(takesText);

function ToolFields({ step, edit }: Part) {
  const tools = useQuery(toolsOf(step.agent)).data ?? [];
  const tool = tools.find(({ name }) => name === step.tool);
  const { properties = {}, required = [] }: Schema = tool?.parameters ?? {};
  const given = new Map(Object.entries(step.arguments));

  return (
    <>
      <Field label="Tool" hint={tool && <Prose text={tool.description.split("\n")[0]!} />}>
        <Picker
          required
          none="Choose a tool"
          options={tools.map(({ name }) => [name, name])}
          value={step.tool}
          onValue={(tool) => edit({ tool, arguments: {} })}
        />
      </Field>
      {[...new Set([...Object.keys(properties), ...given.keys()])].map((name) => {
        const schema = properties[name] ?? {};
        const { text = "", isJson = !takesText(schema) } = given.get(name) ?? {};
        const hints = [
          schema.description,
          schema.enum && `One of: ${schema.enum.join(", ")}.`,
          isJson && "Written as JSON.",
          !required.includes(name) && "Optional.",
        ];
        function change(text: string) {
          const rest = [...given].filter(([other]) => other !== name);
          edit({ arguments: Object.fromEntries(text ? [...rest, [name, { text, isJson }]] : rest) });
        }
        return (
          <Field key={name} label={name} hint={hints.filter(Boolean).join(" ")}>
            <TextArea
              {...VERBATIM}
              required={required.includes(name) && !given.has(name)}
              className={styles.argument}
              value={text}
              onChange={({ target }) => change(target.value)}
            />
          </Field>
        );
      })}
    </>
  );
}
