/** Makes or edits a routine. What is not saved yet outlasts a reload, and an edit sends only what has changed. */

import { useMutation, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { useLocation } from "wouter";
import { api, body } from "../../api/client";
import { cache, me, refresh } from "../../api/queries";
import { Amount, changed, Text } from "../../forms/controls";
import { Form, More, Section, SHOWS_ERROR } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { titleOf } from "../../shell/sessions";
import { Field, Select, TextArea } from "../../ui/Field";
import { Page } from "../../ui/Page";
import { stored, useStore } from "../../ui/stored";
import { AgentField, Approvals, FolderField, Picker } from "../fields";
import { Back, useZone } from "../parts";
import { atRoutine, justSaved, REPLIES, routineOf, type Routine, type Trigger } from "./queries";
import { blankTrigger, TriggerFields } from "./TriggerFields";
import { hasOffset } from "./zone";

type Limit = "cooldown_seconds" | "max_concurrent";
/** A number is null while its field is empty. */
type Fields = Omit<Pick<Routine, keyof Schemas["NewRoutine"]>, Limit> & Record<Limit, number | null>;

interface Part {
  fields: Fields;
  edit: (fields: Partial<Fields>) => void;
}

const BLANK: Omit<Fields, "trigger"> = {
  name: "",
  prompt: "",
  session_id: null,
  agent: null,
  project_dir: null,
  reply_to: "inbox",
  approved: [],
  cooldown_seconds: 0,
  max_concurrent: 1,
};

export function RoutineForm({ routine }: { routine?: Routine }) {
  const [, navigate] = useLocation();
  const zone = useZone();
  const hasZone = !!useQuery(me).data?.timezone;
  const saved: Fields = routine ?? { ...BLANK, trigger: blankTrigger("cron", zone) };
  const store = stored<Partial<Fields>>(`own.routine.${routine?.id ?? "new"}`, {});
  const draft = changed(useStore(store), saved);
  const fields = { ...saved, ...draft };
  const back = routine ? `/routines/${routine.id}` : "/routines";

  const save = useMutation({
    async mutationFn() {
      const trigger = hasZone ? fields.trigger : inBrowsersZone(fields.trigger);
      const whole = { ...fields, trigger, name: fields.name.trim() || null } as Schemas["NewRoutine"];
      const result = await body(
        routine
          ? api.PATCH("/routines/{routine_id}", {
              ...atRoutine(routine.id),
              body: changed(whole, routine as typeof whole),
            })
          : api.POST("/routines", { body: whole }),
      );
      store.set({});
      justSaved.set(result.webhook_secret ? result : null);
      cache.setQueryData(routineOf(result.id).queryKey, { ...result, webhook_secret: null });
      void refresh("work", "routines");
      navigate(`/routines/${result.id}`);
    },
    meta: SHOWS_ERROR,
  });

  function edit(more: Partial<Fields>) {
    store.set({ ...draft, ...more });
    if (save.error) save.reset();
  }

  const isHeartbeat = fields.trigger.type === "heartbeat";
  return (
    <Page title={routine ? "Edit the routine" : "New routine"}>
      <Back href={back}>{routine?.name ?? "All routines"}</Back>
      <Form
        unsaved={Object.keys(draft).length > 0 && (routine ? "Unsaved changes" : "Not saved yet")}
        action={routine ? "Save" : "Create"}
        saving={save}
        onSave={save.mutate}
        onDiscard={() => {
          store.set({});
          navigate(back);
        }}
      >
        <Section title="When">
          <div className={styles.card}>
            <TriggerFields
              trigger={fields.trigger}
              saved={saved.trigger}
              onChange={(trigger) =>
                edit(trigger.type === "heartbeat" ? { trigger, session_id: null } : { trigger })
              }
            />
          </div>
        </Section>
        <Section title="What">
          <div className={styles.card}>
            <Field
              label={isHeartbeat ? "Checklist" : "Prompt"}
              hint={isHeartbeat && "One thing to check on each line."}
            >
              <TextArea
                required
                value={fields.prompt}
                onChange={({ target }) => edit({ prompt: target.value })}
              />
            </Field>
            <Field label="Name">
              <Text
                required={!!routine}
                maxLength={500}
                dir="auto"
                placeholder={routine ? "" : "The prompt’s first words"}
                value={fields.name}
                onValue={(name) => edit({ name })}
              />
            </Field>
          </div>
        </Section>
        <Section title="How">
          <div className={styles.card}>
            <Place fields={fields} edit={edit} />
            <Limits fields={fields} edit={edit} />
          </div>
        </Section>
      </Form>
    </Page>
  );
}

/** The server reads a time with no offset in the user's zone, and refuses it if they have none. */
function inBrowsersZone(trigger: Trigger): Trigger {
  if (trigger.type !== "once" || hasOffset(trigger.at)) return trigger;
  return { ...trigger, at: new Date(trigger.at).toISOString() };
}

function Place({ fields, edit }: Part) {
  const { session_id, agent, project_dir, reply_to, approved } = fields;
  const { data: chats = [] } = useQuery({
    queryKey: ["chats to run in"],
    queryFn: async () =>
      (await body(api.GET("/sessions", { params: { query: { background: false, limit: 200 } } }))).items,
  });
  const chat = chats.find(({ id }) => id === session_id);
  return (
    <>
      <div className={styles.columns}>
        <AgentField
          none={session_id ? "The chat’s own" : undefined}
          value={agent}
          onValue={(agent) => edit({ agent })}
        />
        <Field label="Reply goes to">
          <Select
            value={reply_to}
            onChange={({ target }) => edit({ reply_to: target.value as Fields["reply_to"] })}
          >
            {Object.entries(REPLIES).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </Select>
        </Field>
      </div>
      <div className={styles.columns}>
        {fields.trigger.type !== "heartbeat" && (
          <Field label="Runs in">
            <Picker
              none="A new chat each time"
              options={chats.map((each) => [each.id, titleOf(each)])}
              value={session_id}
              onValue={(session_id) => edit({ session_id, project_dir: null })}
            />
          </Field>
        )}
        {!session_id && (
          <FolderField
            none="A new workspace each time"
            value={project_dir}
            onValue={(project_dir) => edit({ project_dir })}
          />
        )}
      </div>
      <Approvals
        agents={[agent ?? chat?.agent ?? null]}
        isInFolder={!!(project_dir ?? chat?.project_dir)}
        value={approved}
        onValue={(approved) => edit({ approved })}
      />
    </>
  );
}

function Limits({ fields, edit }: Part) {
  return (
    <More label="Limits">
      <div className={styles.columns}>
        <Field label="Cooldown in seconds" hint="For this long after a run begins, it ignores its trigger.">
          <Amount
            required
            min={0}
            max={1e8}
            step={1}
            value={fields.cooldown_seconds}
            onValue={(cooldown_seconds) => edit({ cooldown_seconds })}
          />
        </Field>
        <Field label="Runs at once" hint="Any more wait in the queue.">
          <Amount
            required
            min={1}
            max={20}
            step={1}
            value={fields.max_concurrent}
            onValue={(max_concurrent) => edit({ max_concurrent })}
          />
        </Field>
      </div>
    </More>
  );
}
