/** Adds or edits a provider, which can be tested before anything is saved. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../../api/client";
import { modelStatus } from "../../api/queries";
import { Secret, Text, VERBATIM } from "../../forms/controls";
import { Outcome, Problem, SHOWS_ERROR, Submit } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Checkbox, Field, Select } from "../../ui/Field";
import { counted } from "../../ui/format";
import { useSave, type Config, type Provider } from "../config";
import { NameField } from "./NameField";

export const KINDS = {
  ollama: { label: "Ollama", address: "http://127.0.0.1:11434" },
  openai: { label: "OpenAI", address: "https://api.openai.com/v1" },
  anthropic: { label: "Anthropic", address: "https://api.anthropic.com" },
  google: { label: "Google", address: "https://generativelanguage.googleapis.com" },
  openrouter: { label: "OpenRouter", address: "https://openrouter.ai/api/v1" },
  deepseek: { label: "DeepSeek", address: "https://api.deepseek.com" },
  custom: { label: "OpenAI-compatible server", address: "http://localhost:8000/v1" },
};

type Kind = keyof typeof KINDS;
type Fields = { kind: Kind; address: string; key: string; model: string };

export const kindOf = ({ kind, base_url }: Provider): Kind =>
  kind === "openai" && base_url ? "custom" : kind;

export function ProviderDialog({
  config,
  stored,
  onClose,
}: {
  config: Config;
  stored?: string;
  onClose: () => void;
}) {
  const { providers, models: patterns } = config.values;
  // Only what was touched is held here, so that after a conflict the rest is the other person's.
  const [draft, setDraft] = useState<Partial<Fields>>({});
  const [atFirst] = useState(stored ? providers[stored] : undefined);
  const saved = stored ? (providers[stored] ?? atFirst) : undefined;
  const form: Fields = {
    kind: saved ? kindOf(saved) : "ollama",
    address: saved?.base_url ?? "",
    key: saved?.key ?? "",
    model: "",
    ...draft,
  };
  const [typedName, setName] = useState(stored);
  const name = typedName ?? freeName(form.kind, config);
  const [opens, setOpen] = useState<boolean>();
  const isOpen = opens ?? patterns.includes(`${name}:*`);
  const isTiny = useQuery(modelStatus).data?.is_tiny_default ?? false;
  const [asDefault, setAsDefault] = useState<boolean>();
  const [listed, setListed] = useState<string[]>();

  const provider: Provider = {
    kind: form.kind === "custom" ? "openai" : form.kind,
    base_url: form.address.trim() || null,
    key: form.key.trim() || null,
  };
  const model = form.model.trim();
  const mayBeDefault = Boolean(model && config.settings.model?.editable);
  const becomesDefault = mayBeDefault && (asDefault ?? isTiny);

  const save = useSave(config, onClose);
  const test = useMutation({
    mutationFn: () =>
      body(api.POST("/providers/test", { body: { ...provider, name: stored, model: model || null } })),
    meta: SHOWS_ERROR,
    onMutate: () => save.reset(),
    // A server that lists no models may still answer for one that is named.
    onSuccess: (result) => (result.ok || result.error_code === "model_not_found") && setListed(result.models),
  });

  function edit(fields: Partial<Fields>) {
    setDraft({ ...draft, ...fields });
    test.reset();
  }

  function submit() {
    const pattern = `${name}:*`;
    const others = patterns.filter((each) => each !== pattern);
    save.mutate({
      providers: { [name]: provider },
      ...(isOpen !== patterns.includes(pattern) && { models: isOpen ? [...others, pattern] : others }),
      ...(becomesDefault && { model: `${name}:${model}` }),
    });
  }

  const actions = (
    <>
      <Button
        className={styles.aside}
        busy={test.isPending}
        onClick={({ currentTarget }) => currentTarget.form?.reportValidity() && test.mutate()}
      >
        {model ? "Test the model" : "Test"}
      </Button>
      <Submit busy={save.isPending} onCancel={onClose} />
    </>
  );
  return (
    <Dialog
      title={stored ? `Edit ${stored}` : "Add a provider"}
      actions={actions}
      onClose={onClose}
      onSubmit={submit}
    >
      <div className={styles.columns}>
        <Field label="Kind">
          <Select
            data-autofocus
            value={form.kind}
            onChange={({ target }) => {
              edit({ kind: target.value as Kind, model: "" });
              setListed(undefined);
            }}
          >
            {Object.entries(KINDS).map(([kind, { label }]) => (
              <option key={kind} value={kind}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
        {!stored && (
          <NameField
            hint={`As in ${name || "name"}:some-model`}
            taken={Object.keys(providers)}
            value={name}
            onValue={setName}
          />
        )}
      </div>
      <Field
        label="Address"
        hint={
          form.kind === "custom"
            ? "Such as vLLM, llama.cpp or LM Studio. It usually ends in /v1."
            : "Leave it empty for the usual one."
        }
      >
        <Text
          {...VERBATIM}
          type="url"
          pattern="https?://.+"
          title="An address that begins with http:// or https://"
          required={form.kind === "custom"}
          placeholder={KINDS[form.kind].address}
          value={form.address}
          onValue={(address) => edit({ address })}
        />
      </Field>
      <Field
        label="API key"
        hint={
          saved?.key
            ? "The stored key is kept, unless you change the address."
            : "It is saved on the server, and never shown again."
        }
      >
        <Secret
          placeholder={form.kind === "ollama" || form.kind === "custom" ? "Optional" : ""}
          value={form.key}
          onValue={(key) => edit({ key })}
        />
      </Field>
      {config.settings.models?.editable && (
        <Checkbox
          label="Let everyone use its models"
          hint="Otherwise only operators can, unless it provides the default model."
          checked={isOpen}
          onChange={({ target }) => setOpen(target.checked)}
        />
      )}
      {listed && (
        <Field label="Model" hint="A test sends it one tiny message.">
          {listed.length ? (
            <Select value={form.model} onChange={({ target }) => edit({ model: target.value })}>
              <option value="">Choose one to test or use</option>
              {[...new Set(listed)].map((each) => (
                <option key={each}>{each}</option>
              ))}
            </Select>
          ) : (
            <Text
              {...VERBATIM}
              placeholder="Its name at the provider"
              value={form.model}
              onValue={(model) => edit({ model })}
            />
          )}
        </Field>
      )}
      {mayBeDefault && (
        <Checkbox
          label="Make it the default model"
          checked={becomesDefault}
          onChange={({ target }) => setAsDefault(target.checked)}
        />
      )}
      {test.data?.ok && (
        <Outcome
          tone="good"
          text={
            model ? `${model} answered.` : `Connected. It lists ${counted(test.data.models.length, "model")}.`
          }
        />
      )}
      <Problem error={save.error ?? test.error ?? (test.data?.error ? { message: test.data.error } : null)} />
    </Dialog>
  );
}

/** A provider that is called `openai` takes the place of the environment's, so that is not proposed while it is in use. */
function freeName(kind: Kind, { values }: Config): string {
  const named = [
    values.model,
    ...values.models,
    ...Object.values(values.profiles).flatMap((each) => [each.model, each.fallback]),
  ];
  const used = new Set([...Object.keys(values.providers), ...named.map((each) => each?.split(":")[0])]);
  let name: string = kind;
  for (let number = 2; used.has(name); number++) name = `${kind}-${number}`;
  return name;
}
