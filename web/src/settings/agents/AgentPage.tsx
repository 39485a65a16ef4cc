/** Edits one agent. What is not saved yet outlasts a reload, and only what has changed is sent. */

import { useMutation, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { Bot, ChevronLeft, RotateCcw, Share2, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "../../api/client";
import { agents, isOutside, refresh } from "../../api/queries";
import { useMay } from "../../api/rights";
import { changed, Group, Text } from "../../forms/controls";
import { Fields, Form, Section, SHOWS_ERROR } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { ShareDialog } from "../../sharing/ShareDialog";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/Dialog";
import { Field, TextArea } from "../../ui/Field";
import { Empty, Loaded } from "../../ui/States";
import { stored, useStore } from "../../ui/stored";
import { tell } from "../../ui/toasts";
import { EffortPicker, ModelPicker } from "../pickers";
import { Abilities, Knowledge, Limits, Sandbox, type Part } from "./abilities";
import { isBuiltIn, ownerOf } from "./Agents";
import { KindPicker, Outside } from "./Outside";

type Agent = Schemas["Agent"];

const PLACEHOLDER = /\{\{ *([A-Za-z_]\w{0,63}) *\}\}/g;

export function AgentPage({ id }: { id: string }) {
  const query = useQuery(agents);
  return (
    <>
      <Link href="/agents" className={styles.back}>
        <ChevronLeft /> All agents
      </Link>
      <Loaded query={query}>
        {(all) => {
          // The router undoes only some of an address's escapes.
          const saved = all.find((each) => [each.id, decodeURI(encodeURIComponent(each.id))].includes(id));
          return saved ? <Editor saved={saved} /> : <Empty icon={Bot} title={`There is no agent ${id}`} />;
        }}
      </Loaded>
    </>
  );
}

function Editor({ saved }: { saved: Agent }) {
  const [, navigate] = useLocation();
  const { id } = saved;
  const address = { params: { path: { agent_id: id } } };
  const store = stored<Partial<Agent>>(`own.agent.${id}`, {});
  const typed = useStore(store);
  const isOwn = saved.access === "owner" && !saved.in_code;
  const isLocked = saved.in_code || saved.access === "reader";
  const mayShare = useMay("sharing") && !isBuiltIn(id);
  const [isSharing, setSharing] = useState(false);
  // It may have become read-only since the draft was begun.
  const draft = isLocked ? {} : changed(typed, saved);
  const agent = { ...saved, ...draft };
  const edit = (fields: Partial<Agent>) => store.set({ ...draft, ...fields });

  const save = useMutation({
    mutationFn: () => {
      const used = namesIn(agent.instructions);
      const variables = Object.fromEntries(
        Object.entries(agent.variables).filter(([name]) => used.includes(name)),
      );
      return api.PATCH("/agents/{agent_id}", { ...address, body: changed({ ...draft, variables }, saved) });
    },
    meta: SHOWS_ERROR,
    onMutate: store.get,
    onSuccess: async (_result, _variables, sent) => {
      await refresh("agents");
      // What was typed meanwhile stays.
      if (store.get() === sent) store.set({});
      tell("Agent saved.");
    },
  });
  const remove = useMutation({
    mutationFn: () => api.DELETE("/agents/{agent_id}", address),
    onSuccess: () => {
      store.set({});
      if (!isBuiltIn(id)) navigate("/agents");
      return refresh("agents");
    },
  });

  const [action, icon, warning] = isBuiltIn(id)
    ? (["Reset", RotateCcw, "It goes back to how it came, and your changes to it are lost."] as const)
    : (["Delete", Trash2, "Its chats stay, but need another agent to go on."] as const);
  const askToRemove = async () =>
    (await confirm({ title: `${action} ${id}?`, body: warning, action, danger: true })) && remove.mutate();

  const form = (
    <Form
      unsaved={Object.keys(draft).length > 0 && "Unsaved changes"}
      saving={save}
      onSave={save.mutate}
      onDiscard={() => {
        store.set({});
        save.reset();
      }}
    >
      <Section
        title={id}
        about={aboutOf(saved)}
        action={
          isOwn && (
            <div className={styles.line}>
              {mayShare && (
                <Button icon={Share2} onClick={() => setSharing(true)}>
                  Share
                </Button>
              )}
              <Button icon={icon} busy={remove.isPending} onClick={askToRemove}>
                {action}
              </Button>
            </div>
          )
        }
      >
        <KindPicker agent={agent} saved={saved} edit={edit} />
        <Fields isLocked={isLocked}>
          <Character agent={agent} edit={edit} />
        </Fields>
      </Section>
      {isOutside(agent) && <Outside agent={agent} saved={saved} edit={edit} />}
      <Fields isLocked={isLocked}>
        {!isOutside(agent) && <Abilities agent={agent} edit={edit} />}
        <Knowledge agent={agent} edit={edit} />
        {!isOutside(agent) && <Limits agent={agent} edit={edit} />}
        {!isOutside(agent) && <Sandbox agent={agent} edit={edit} />}
      </Fields>
    </Form>
  );
  return (
    <>
      {form}
      {isSharing && <ShareDialog name={id} thing={{ agent_id: id }} onClose={() => setSharing(false)} />}
    </>
  );
}

function aboutOf({ id, in_code, access }: Agent): string {
  if (in_code) return "The server’s program defines it, so it can be changed only there.";
  if (access === "reader")
    return `From ${ownerOf(id)}. You cannot change it. In your chats, its tools act as you.`;
  if (access === "editor") return `From ${ownerOf(id)}. Your changes hold for everyone who uses it.`;
  return isBuiltIn(id)
    ? "Built in. Your changes hold for you alone."
    : "Changes hold from its next answer on.";
}

function Character({ agent, edit }: Part) {
  return (
    <div className={styles.card}>
      <Field label="Description">
        <Text
          maxLength={1000}
          placeholder="What it is for"
          value={agent.description}
          onValue={(description) => edit({ description })}
        />
      </Field>
      {agent.remote_url === null && <Instructions agent={agent} edit={edit} />}
      {!isOutside(agent) && (
        <div className={styles.columns}>
          <Field label="Model">
            <ModelPicker
              none="The server’s default"
              value={agent.model}
              onValue={(model) => edit({ model })}
            />
          </Field>
          <Field label="Reasoning effort">
            <EffortPicker
              value={agent.reasoning_effort}
              onValue={(reasoning_effort) => edit({ reasoning_effort })}
            />
          </Field>
        </div>
      )}
    </div>
  );
}

function Instructions({ agent, edit }: Part) {
  const { instructions, variables } = agent;
  const names = namesIn(instructions).filter((name) => name !== "date" || name in variables);
  const values = new Map(Object.entries(variables));
  return (
    <>
      <Field
        label="Instructions"
        hint="{{date}} stands for today’s date, and any other {{name}} for a variable."
      >
        <TextArea value={instructions} onChange={({ target }) => edit({ instructions: target.value })} />
      </Field>
      {names.length > 0 && (
        <Group label="Variables">
          <div className={styles.columns}>
            {names.map((name) => (
              <Field key={name} label={`{{${name}}}`}>
                <Text
                  placeholder={
                    values.has(name) ? "Each chat has to give it" : "Plain text until it has a value"
                  }
                  value={values.get(name) ?? ""}
                  onValue={(value) => edit({ variables: { ...variables, [name]: value || null } })}
                />
              </Field>
            ))}
          </div>
        </Group>
      )}
    </>
  );
}

function namesIn(instructions: string): string[] {
  return [...new Set(Array.from(instructions.matchAll(PLACEHOLDER), (match) => match[1] as string))];
}
