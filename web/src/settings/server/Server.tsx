/** Every setting that has no page of its own. */

import { useQuery } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { Form, Problem, Prose, Section, Setting, SettingList } from "../../forms/layout";
import { Button } from "../../ui/Button";
import { counted } from "../../ui/format";
import { Badge, Loaded, Notice } from "../../ui/States";
import { tell } from "../../ui/toasts";
import { config as configQuery, isOfCluster, useReload, valueAt, type Config } from "../config";
import { EditedByHand, InCluster, Marks } from "../marks";
import { Control } from "./Control";
import { useDrafts } from "./drafts";
import { Hooks, type Hook } from "./Hooks";
import { Named, type Entries } from "./Named";
import { FIXED, HOOKS, schema, type Entry } from "./schema";

const isNamed = ({ schema }: Entry) => Boolean(schema.additionalProperties);

export function Server() {
  const [config, sections] = [useQuery(configQuery), useQuery(schema)];
  return (
    <Loaded query={config}>
      {(config) => (
        <Loaded query={sections}>{(sections) => <Editor config={config} sections={sections} />}</Loaded>
      )}
    </Loaded>
  );
}

function Editor({ config, sections }: { config: Config; sections: [string, Entry[]][] }) {
  const needsRestart = (name: string) => config.settings[name]?.needs_restart;
  const { edited, shown, edit, saving, save, discard } = useDrafts(config, (names) =>
    tell(names.some(needsRestart) ? "Saved. Restart the server to finish." : "Saved, and in force."),
  );
  const reload = useReload();

  const waiting = sections
    .flatMap(([, entries]) => entries)
    .filter(({ name }) => config.settings[name]?.pending && needsRestart(name));
  const row = ({ name, label, schema }: Entry) => (
    <Setting
      key={name}
      label={label}
      hint={schema.description && <Prose text={schema.description} />}
      marks={<Marks state={config.settings[name]} isEdited={edited.includes(name)} />}
    >
      {(labelled) => (
        <Control
          {...labelled}
          schema={schema}
          disabled={!config.settings[name]?.editable}
          value={shown(name)}
          onValue={edit(name)}
        />
      )}
    </Setting>
  );
  const table = (entry: Entry) => (
    <Named
      key={entry.name}
      entry={entry}
      state={config.settings[entry.name]}
      isEdited={edited.includes(entry.name)}
      saved={valueAt(config.values, entry.name) as Entries}
      value={shown(entry.name) as Entries}
      onValue={edit(entry.name)}
    />
  );

  return (
    <>
      <Section
        title="Server"
        about={
          <>
            {isOfCluster(config) ? "This node reads" : "Changes are saved to"} <code>{config.file}</code>.
            After editing it by hand, reload it.
          </>
        }
        action={
          <Button
            icon={RefreshCw}
            busy={reload.isPending}
            onClick={() =>
              reload.mutate(undefined, { onSuccess: () => tell("The config file is reloaded.") })
            }
          >
            Reload
          </Button>
        }
      >
        <InCluster config={config} />
        {reload.error ? (
          <Problem error={{ message: `The server keeps its old settings. ${reload.error.message}` }} />
        ) : (
          <EditedByHand config={config} />
        )}
        {waiting.length > 0 && (
          <Notice tone="warning">
            Restart the server to apply: {waiting.map((each) => each.label).join(", ")}. Answers that are
            under way go on afterwards.
          </Notice>
        )}
      </Section>
      <Form
        unsaved={edited.length > 0 && counted(edited.length, "unsaved change")}
        saving={saving}
        onSave={save}
        onDiscard={discard}
      >
        {sections.map(([title, entries]) => (
          <Section
            key={title}
            title={title}
            about={
              title === FIXED &&
              "A mistake here could lock you out, so these are set in the file, by a flag or by a variable."
            }
            action={
              entries.every(({ name }) => needsRestart(name)) ? (
                <Badge>Applies after a restart</Badge>
              ) : (
                <Badge tone="good">Applies at once</Badge>
              )
            }
          >
            {title === HOOKS ? (
              <Hooks
                schema={entries[0]?.schema.items ?? {}}
                state={config.settings.hooks}
                isEdited={edited.includes("hooks")}
                value={shown("hooks") as Hook[]}
                onValue={edit("hooks")}
              />
            ) : (
              <>
                <SettingList>{entries.filter((entry) => !isNamed(entry)).map(row)}</SettingList>
                {entries.filter(isNamed).map(table)}
              </>
            )}
          </Section>
        ))}
      </Form>
    </>
  );
}
