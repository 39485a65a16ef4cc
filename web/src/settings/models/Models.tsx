import { useQuery } from "@tanstack/react-query";
import { Cloud, Pencil, Plus, Route, Trash2 } from "lucide-react";
import { useState } from "react";
import { Fields, Section, Vacant } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button, IconButton } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Row, Rows } from "../../ui/Page";
import { Badge, Loaded } from "../../ui/States";
import { complain, tell } from "../../ui/toasts";
import { config as configQuery, isOfCluster, useSave, type Config, type Table } from "../config";
import { EditedByHand, InCluster, Marks } from "../marks";
import { DefaultModel } from "./DefaultModel";
import { ProfileDialog } from "./ProfileDialog";
import { kindOf, KINDS, ProviderDialog } from "./ProviderDialog";

export function Models() {
  return (
    <Loaded query={useQuery(configQuery)}>
      {(config) => (
        <>
          <InCluster config={config} />
          <EditedByHand config={config} />
          <DefaultModel config={config} />
          <Fields isLocked={isOfCluster(config)}>
            <Providers config={config} />
            <Profiles config={config} />
          </Fields>
        </>
      )}
    </Loaded>
  );
}

function Providers({ config }: { config: Config }) {
  const { model, models, providers, profiles } = config.values;
  const [editing, setEditing] = useState<{ name?: string }>();
  const remove = useRemoval(config);

  function askToRemove(name: string) {
    const isItsOwn = (each?: string | null) => each?.startsWith(`${name}:`);
    const profile = Object.entries(profiles).find(
      ([, each]) => isItsOwn(each.model) || isItsOwn(each.fallback),
    );
    const user = isItsOwn(model) ? "the default model" : profile && `the profile ${profile[0]}`;
    const patch = { providers: { [name]: null }, models: models.filter((each) => !isItsOwn(each)) };
    return remove(name, user, config.settings.models?.editable ? patch : { providers: patch.providers });
  }

  return (
    <Section
      title="Providers"
      about="Where models come from. One whose key is in the server’s environment works without being added."
      action={
        <Button icon={Plus} onClick={() => setEditing({})}>
          Add provider
        </Button>
      }
    >
      {Object.keys(providers).length ? (
        <Rows label="Providers">
          {Object.entries(providers).map(([name, provider]) => (
            <Row
              key={name}
              lead={<Cloud />}
              title={
                <div className={styles.line}>
                  <span className={styles.name}>{name}</span>
                  {models.includes(`${name}:*`) && <Badge>Open to everyone</Badge>}
                  <Marks state={config.settings[`providers.${name}`]} />
                </div>
              }
              detail={[KINDS[kindOf(provider)].label, provider.base_url].filter(Boolean).join(" · ")}
            >
              <IconButton label={`Edit ${name}`} icon={Pencil} onClick={() => setEditing({ name })} />
              <IconButton label={`Remove ${name}`} icon={Trash2} onClick={() => askToRemove(name)} />
            </Row>
          ))}
        </Rows>
      ) : (
        <Vacant icon={Cloud} title="No providers yet">
          Add Ollama on this computer, a service such as OpenAI or Anthropic, or a server of your own.
        </Vacant>
      )}
      {editing && (
        <ProviderDialog config={config} stored={editing.name} onClose={() => setEditing(undefined)} />
      )}
    </Section>
  );
}

function Profiles({ config }: { config: Config }) {
  const { model: usual, profiles } = config.values;
  const [editing, setEditing] = useState<{ name?: string }>();
  const remove = useRemoval(config);
  const askToRemove = (name: string) =>
    remove(name, name === usual && "the default model", { profiles: { [name]: null } });

  return (
    <Section
      title="Profiles"
      about="A short name for a model, its effort and a fallback. Everyone can pick it like a model."
      action={
        <Button icon={Plus} onClick={() => setEditing({})}>
          Add profile
        </Button>
      }
    >
      {Object.keys(profiles).length ? (
        <Rows label="Profiles">
          {Object.entries(profiles).map(([name, { model, reasoning_effort: effort, fallback }]) => (
            <Row
              key={name}
              lead={<Route />}
              title={
                <div className={styles.line}>
                  <span className={styles.name}>{name}</span>
                  <Marks state={config.settings[`profiles.${name}`]} />
                </div>
              }
              detail={[model, effort && `effort ${effort}`, fallback && `falls back to ${fallback}`]
                .filter(Boolean)
                .join(" · ")}
            >
              <IconButton label={`Edit ${name}`} icon={Pencil} onClick={() => setEditing({ name })} />
              <IconButton label={`Remove ${name}`} icon={Trash2} onClick={() => askToRemove(name)} />
            </Row>
          ))}
        </Rows>
      ) : (
        <Vacant icon={Route} title="No profiles yet">
          With a fallback, answers keep coming while a provider is down.
        </Vacant>
      )}
      {editing && (
        <ProfileDialog config={config} stored={editing.name} onClose={() => setEditing(undefined)} />
      )}
    </Section>
  );
}

/** `user` is what still depends on the thing that is to go. */
function useRemoval(config: Config) {
  const save = useSave(config);
  return async (name: string, user: string | false | undefined, patch: Table) => {
    if (user) return tell(`${name} is in use. Change ${user} first.`, true);
    const body = "Chats and agents that name it will need another model.";
    if (await confirm({ title: `Remove ${name}?`, body, action: "Remove", danger: true })) {
      save.mutate(patch, { onError: complain });
    }
  };
}
