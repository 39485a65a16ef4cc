/** The parts of an agent's form that say what it may use. */

import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import type { ComponentProps } from "react";
import { Link } from "wouter";
import { bases, mcpServers, skills } from "../../api/queries";
import { useMay } from "../../api/rights";
import { Amount, Choices, Group, Lines } from "../../forms/controls";
import { More, Section, Setting, SettingList } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Checkbox } from "../../ui/Field";
import { Switch } from "../../ui/Switch";
import { tools } from "../Tools";

export interface Part {
  agent: Schemas["Agent"];
  edit: (fields: Partial<Schemas["Agent"]>) => void;
}

const GRANTS = [
  ["hosts", "Hosts", "Its programs may reach these, such as *.example.com."],
  ["mounts", "Folders", "Its programs see these folders of the server, read-only."],
  ["secrets", "Secrets", "These secrets of yours become environment variables."],
  ["reveal", "Private files", "Patterns of a project’s private files that it may see."],
] as const;

const byName = (items: { name: string }[] = []) => items.map(({ name }): [string, string] => [name, name]);

export function Abilities({ agent, edit }: Part) {
  const allTools = byName(useQuery(tools).data);
  const servers = byName(useQuery(mcpServers).data);
  const enabled = byName(useQuery(skills).data?.filter((each) => each.enabled));
  return (
    <Section title="Abilities">
      <div className={styles.card}>
        <Group label="Tools">
          <AllOrSome
            all="Every tool, also those added later"
            options={allTools}
            value={agent.tools}
            onValue={(tools) => edit({ tools })}
          />
        </Group>
        <More label={`Ask me before it uses… (${agent.ask_before.length} chosen)`}>
          <Group label="Ask first" hint="Beside the tools that always ask.">
            <Choices
              options={allTools}
              value={agent.ask_before}
              onValue={(ask_before) => edit({ ask_before })}
            />
          </Group>
        </More>
        <Group label="MCP servers">
          <Choices
            options={servers}
            value={agent.mcp_servers}
            onValue={(mcp_servers) => edit({ mcp_servers })}
            empty={
              <>
                There are no <Link href="/mcp">MCP servers</Link> yet.
              </>
            }
          />
        </Group>
        <Group label="Skills">
          <AllOrSome
            all="Every skill that is enabled"
            options={enabled}
            value={agent.skills}
            onValue={(skills) => edit({ skills })}
            empty={
              <>
                You have no enabled <Link href="/skills">skills</Link>.
              </>
            }
          />
        </Group>
      </div>
    </Section>
  );
}

interface AllOrSomeProps extends Omit<ComponentProps<typeof Choices>, "value" | "onValue"> {
  all: string;
  value: string[] | null;
  onValue: (value: string[] | null) => void;
}

function AllOrSome({ all, value, onValue, options, empty }: AllOrSomeProps) {
  return (
    <div className={styles.stack}>
      <Checkbox
        label={all}
        checked={!value}
        onChange={({ target }) => onValue(target.checked ? null : options.map(([name]) => name))}
      />
      {value && <Choices options={options} value={value} onValue={onValue} empty={empty} />}
    </div>
  );
}

export function Knowledge({ agent, edit }: Part) {
  const options = (useQuery(bases).data ?? []).map(({ id, name }): [string, string] => [id, name]);
  return (
    <Section title="Knowledge">
      <div className={styles.card}>
        <Group label="Knowledge bases" hint="It searches these before each answer.">
          <Choices
            options={options}
            value={agent.knowledge_base_ids}
            onValue={(knowledge_base_ids) => edit({ knowledge_base_ids })}
            empty={
              <>
                You have no <Link href="~/knowledge">knowledge bases</Link> yet.
              </>
            }
          />
        </Group>
      </div>
      <SettingList>
        <Setting label="Answer only from documents" hint="If a search finds nothing, it says so.">
          {(labelled) => (
            <Switch
              {...labelled}
              checked={agent.documents_only}
              onChange={({ target }) => edit({ documents_only: target.checked })}
            />
          )}
        </Setting>
        <Setting label="Use my memory" hint="It is given those of your notes that bear on a prompt.">
          {(labelled) => (
            <Switch
              {...labelled}
              checked={agent.recalls}
              onChange={({ target }) => edit({ recalls: target.checked })}
            />
          )}
        </Setting>
      </SettingList>
    </Section>
  );
}

export function Limits({ agent, edit }: Part) {
  return (
    <Section title="Limits">
      <SettingList>
        <Setting label="Steps in a turn" hint="How many times the model may be called for one prompt.">
          {(labelled) => (
            <Amount
              {...labelled}
              required
              min={1}
              max={1000}
              step={1}
              value={agent.max_steps || null}
              onValue={(steps) => edit({ max_steps: steps ?? 0 })}
            />
          )}
        </Setting>
        <Setting
          label="Seconds to wait for you"
          hint="After these, what you have not approved is not run, and the turn goes on."
        >
          {(labelled) => (
            <Amount
              {...labelled}
              min={0}
              placeholder="No limit"
              value={agent.gate_timeout}
              onValue={(gate_timeout) => edit({ gate_timeout })}
            />
          )}
        </Setting>
      </SettingList>
    </Section>
  );
}

export function Sandbox({ agent, edit }: Part) {
  if (!useMay("operate")) return null;
  return (
    <Section
      title="Sandbox"
      about="What its programs get beyond the chat’s own files. Write one on each line."
    >
      <SettingList>
        {GRANTS.map(([name, label, hint]) => (
          <Setting key={name} label={label} hint={hint}>
            {(labelled) => (
              <Lines
                {...labelled}
                placeholder="None"
                value={agent.sandbox[name] ?? []}
                onValue={(items) => edit({ sandbox: { ...agent.sandbox, [name]: items } })}
              />
            )}
          </Setting>
        ))}
      </SettingList>
    </Section>
  );
}
