/** Every setting that has no page of its own. */

import { useQuery } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { Button } from "../../ui/Button";
import { counted } from "../../ui/format";
import { Badge, Loaded, Notice } from "../../ui/States";
import { Store, useStore } from "../../ui/stored";
import { tell } from "../../ui/toasts";
import { config as configQuery, useReload, useSave, valueAt, type Config, type Table } from "../config";
import { isSame } from "../controls";
import { Form, Problem, Prose, Section, Setting, SettingList } from "../layout";
import { EditedByHand, Marks } from "../marks";
import { Control } from "./Control";
import { Hooks, type Hook } from "./Hooks";
import { FIXED, HOOKS, schema, type Entry } from "./schema";

/** By the settings' names. They outlast a visit to another page, but may hold keys and so are not stored. */
const drafts = new Store<Table>({});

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
  const draft = useStore(drafts);
  const edited = Object.keys(draft).filter((name) => !isSame(draft[name], valueAt(config.values, name)));
  const shown = (name: string) => (edited.includes(name) ? draft[name] : valueAt(config.values, name));
  const edit = (name: string) => (value: unknown) => drafts.set({ ...draft, [name]: value });
  const needsRestart = (name: string) => config.settings[name]?.needs_restart;

  const reload = useReload();
  const save = useSave(config, () => {
    drafts.set({});
    tell(edited.some(needsRestart) ? "Saved. Restart the server to finish." : "Saved, and in force.");
  });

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

  return (
    <>
      <Section
        title="Server"
        about={
          <>
            Changes are saved to <code>{config.file}</code>. After editing it by hand, reload it.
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
        saving={save}
        onSave={() => save.mutate(nested(edited.map((name) => [name, draft[name]])))}
        onDiscard={() => {
          drafts.set({});
          save.reset();
        }}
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
              <SettingList>{entries.map(row)}</SettingList>
            )}
          </Section>
        ))}
      </Form>
    </>
  );
}

function nested(changes: [name: string, value: unknown][]): Table {
  const patch: Table = {};
  for (const [name, value] of changes) {
    const parts = name.split(".");
    const table = parts.slice(0, -1).reduce((outer, part) => (outer[part] ??= {}) as Table, patch);
    table[parts.at(-1) as string] = value;
  }
  return patch;
}
