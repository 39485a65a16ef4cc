import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { useState } from "react";
import { MODEL_STAGES, modelStatus } from "../../api/queries";
import { Form, Prose, Section, Setting, SettingList } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { bytes } from "../../ui/format";
import { Badge, Notice, Progress } from "../../ui/States";
import { complain, tell } from "../../ui/toasts";
import { useReload, useSave, type Config } from "../config";
import { Marks } from "../marks";
import { ModelPicker } from "../pickers";

type Status = Schemas["ModelStatus"];

export function DefaultModel({ config }: { config: Config }) {
  const state = config.settings.model;
  const status = useQuery(modelStatus).data;
  const [draft, setDraft] = useState<string | null>();
  // A new picker shows its list again, in place of a name that was typed.
  const [round, setRound] = useState(0);
  const model = draft === undefined ? config.values.model : draft;

  function startOver() {
    setDraft(undefined);
    setRound(round + 1);
  }
  const save = useSave(config, () => {
    startOver();
    tell("Default model saved.");
  });

  return (
    <Form
      unsaved={model !== config.values.model && "New default model"}
      saving={save}
      onSave={() => save.mutate({ model })}
      onDiscard={() => {
        startOver();
        save.reset();
      }}
    >
      <Section title="Models" about="Changes on this page take effect at once, for everyone on this server.">
        <SettingList>
          <Setting
            label="Default model"
            hint={
              state?.overridden_by
                ? `To choose it here, start the server without ${state.overridden_by}.`
                : "It answers unless a chat or an agent chooses another."
            }
            marks={<Marks state={state} />}
          >
            {(labelled) => (
              <ModelPicker
                {...labelled}
                key={round}
                required
                disabled={!state?.editable}
                value={model}
                onValue={setDraft}
              />
            )}
          </Setting>
        </SettingList>
        {status && <Readiness status={status} />}
      </Section>
    </Form>
  );
}

function Readiness({ status }: { status: Status }) {
  const { model, state, done_bytes: done, total_bytes: total } = status;
  const reload = useReload();

  if (state === "failed") {
    const retry = (
      <Button busy={reload.isPending} onClick={() => reload.mutate(undefined, { onError: complain })}>
        Try again
      </Button>
    );
    return (
      <Notice tone="danger" action={retry}>
        <Prose text={status.error ?? ""} />
      </Notice>
    );
  }
  if (state === "ready") {
    return (
      status.is_tiny_default && (
        <Notice>
          This is the very small model that comes with Turnkeep, and it is often wrong. For real work, add a
          provider.
        </Notice>
      )
    );
  }
  return (
    <div className={styles.stack}>
      <div className={styles.line}>
        <Badge tone="accent">{MODEL_STAGES[state]}</Badge>
        <span className={styles.aside}>{model}</span>
        {total && (
          <span className="muted">
            {bytes(done ?? 0)} of {bytes(total)}
          </span>
        )}
      </div>
      {total && <Progress label={`${MODEL_STAGES[state]} the model`} share={(done ?? 0) / total} />}
    </div>
  );
}
