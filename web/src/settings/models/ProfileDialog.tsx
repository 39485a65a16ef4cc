import type { Schemas } from "@turnkeep/client";
import { useState } from "react";
import { Problem, Submit } from "../../forms/layout";
import { Dialog } from "../../ui/Dialog";
import { Field } from "../../ui/Field";
import { useSave, type Config } from "../config";
import { EffortPicker, ModelPicker } from "../pickers";
import { NameField } from "./NameField";

type Profile = Partial<Schemas["Profile"]>;

export function ProfileDialog({
  config,
  stored,
  onClose,
}: {
  config: Config;
  stored?: string;
  onClose: () => void;
}) {
  const { profiles } = config.values;
  const [name, setName] = useState(stored ?? "");
  const [draft, setDraft] = useState<Profile>({});
  const profile = { ...(stored ? profiles[stored] : {}), ...draft };
  const edit = (fields: Profile) => setDraft({ ...draft, ...fields });
  const save = useSave(config, onClose);

  const actions = <Submit busy={save.isPending} onCancel={onClose} />;
  return (
    <Dialog
      title={stored ? `Edit ${stored}` : "Add a profile"}
      actions={actions}
      onClose={onClose}
      onSubmit={() => save.mutate({ profiles: { [name]: profile } })}
    >
      {!stored && (
        <NameField
          hint="What people pick in a chat."
          placeholder="careful"
          taken={Object.keys(profiles)}
          value={name}
          onValue={setName}
        />
      )}
      <Field label="Model">
        <ModelPicker
          required
          withoutProfiles
          value={profile.model ?? null}
          onValue={(model) => edit({ model: model ?? undefined })}
        />
      </Field>
      <Field label="Reasoning effort" hint="Unless a chat or an agent chooses one.">
        <EffortPicker
          value={profile.reasoning_effort ?? null}
          onValue={(reasoning_effort) => edit({ reasoning_effort })}
        />
      </Field>
      <Field label="Fallback" hint="It answers when the first model fails, best from another provider.">
        <ModelPicker
          none="None"
          withoutProfiles
          value={profile.fallback ?? null}
          onValue={(fallback) => edit({ fallback })}
        />
      </Field>
      <Problem error={save.error} />
    </Dialog>
  );
}
