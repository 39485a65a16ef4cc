import { useState } from "react";
import { refresh } from "../../api/queries";
import { Secret, Text, VERBATIM } from "../../forms/controls";
import { More, Problem, Prose, Submit } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button, CopyButton } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { useSave, valueAt, type Config } from "../config";
import { Marks } from "../marks";
import { APPS, type App } from "./apps";

export function TokenDialog({ app, config, onClose }: { app: App; config: Config; onClose: () => void }) {
  const { label, steps, tokens, manifest } = APPS[app];
  const names = Object.keys(tokens);
  const saved = (name: string) => valueAt(config.values, `${app}.${name}`) as string | null;
  const state = (name: string) => config.settings[`${app}.${name}`];
  const [draft, setDraft] = useState<Record<string, string>>({});
  const save = useSave(config, () => refresh("channels").then(onClose));

  const control = (name: string) => ({
    required: true,
    disabled: !state(name)?.editable,
    value: draft[name] ?? saved(name) ?? "",
    onValue: (value: string) => setDraft({ ...draft, [name]: value.trim() }),
  });
  const marks = (name: string) => state(name)?.overridden_by && <Marks state={state(name)} />;

  async function askToRemove() {
    const body = "The bot stops. Pairings and sessions stay.";
    if (await confirm({ title: `Remove ${label}?`, body, action: "Remove", danger: true }))
      save.mutate({ [app]: Object.fromEntries(names.map((name) => [name, null])) });
  }

  const actions = (
    <>
      {names.every((name) => saved(name) && state(name)?.editable) && (
        <Button onClick={askToRemove}>Remove</Button>
      )}
      <Submit busy={save.isPending} onCancel={onClose} />
    </>
  );
  return (
    <Dialog title={label} actions={actions} onClose={onClose} onSubmit={() => save.mutate({ [app]: draft })}>
      <ol className={styles.steps}>
        {steps.map((step) => (
          <li key={step}>
            <Prose text={step} />
          </li>
        ))}
      </ol>
      {manifest && (
        <div className={styles.line}>
          The app’s manifest <CopyButton label="Copy the manifest" text={JSON.stringify(manifest, null, 2)} />
        </div>
      )}
      {Object.entries(tokens).map(([name, title], index) => (
        <Field key={name} label={title} hint={marks(name)}>
          <Secret data-autofocus={index === 0 || undefined} {...control(name)} />
        </Field>
      ))}
      <More label="Another server">
        <Field label="API address" hint={marks("api_url")}>
          <Text {...VERBATIM} type="url" {...control("api_url")} />
        </Field>
      </More>
      <Problem error={save.error} />
    </Dialog>
  );
}
