/** Who does unattended work, where, and with which approvals. */

import { queryOptions, useQueries, useQuery } from "@tanstack/react-query";
import { every } from "@turnkeep/client";
import type { ComponentProps } from "react";
import { api } from "../api/client";
import { agents, FRESH_ENOUGH } from "../api/queries";
import { Choices, Group } from "../forms/controls";
import { Field, Select } from "../ui/Field";

export const DEFAULT_AGENT = "assistant";

export const toolsOf = (agent: string | null) =>
  queryOptions({
    queryKey: ["tools", agent ?? DEFAULT_AGENT],
    queryFn: () =>
      every((page) => api.GET("/tools", { params: { query: { agent: agent ?? DEFAULT_AGENT, ...page } } })),
  });

interface Chosen {
  value: string | null;
  onValue: (value: string | null) => void;
}

interface PickProps extends Chosen, Omit<ComponentProps<"select">, "value"> {
  /** The label for choosing none. */
  none: string;
  options: [value: string, label: string][];
}

/** What is chosen and no longer on offer is shown too. */
export function Picker({ none, options, value, onValue, ...rest }: PickProps) {
  return (
    <Select value={value ?? ""} onChange={({ target }) => onValue(target.value || null)} {...rest}>
      <option value="">{none}</option>
      {value && !options.some(([each]) => each === value) && <option>{value}</option>}
      {options.map(([each, label]) => (
        <option key={each} value={each}>
          {label}
        </option>
      ))}
    </Select>
  );
}

export function AgentField({ none = `Default (${DEFAULT_AGENT})`, ...chosen }: Chosen & { none?: string }) {
  const known = useQuery({ ...agents, ...FRESH_ENOUGH }).data ?? [];
  return (
    <Field label="Agent">
      <Picker none={none} options={known.map(({ id }) => [id, id])} {...chosen} />
    </Field>
  );
}

export function FolderField({ none, ...chosen }: Chosen & { none: string }) {
  const { data } = useQuery({
    queryKey: ["projects"],
    queryFn: () => every((query) => api.GET("/projects", { params: { query } })),
  });
  return (
    <Field
      label="Folder"
      hint={data?.length === 0 && "An operator has approved no folder of the server yet."}
    >
      <Picker none={none} options={data?.map(({ path }) => [path, path]) ?? []} {...chosen} />
    </Field>
  );
}

interface ApprovalsProps {
  agents: (string | null)[];
  /** In a folder of the server, changing files and running programs need approval too. */
  isInFolder: boolean;
  value: string[];
  onValue: (value: string[]) => void;
}

export function Approvals({ agents, isInFolder, ...chosen }: ApprovalsProps) {
  const lists = useQueries({
    queries: [...new Set(agents.map((each) => each ?? DEFAULT_AGENT))].map(toolsOf),
  });
  const asking = lists
    .flatMap(({ data }) => data ?? [])
    .filter(({ needs_approval, files }) => needs_approval || (isInFolder && files && files !== "reads"))
    .filter(({ approve_each }) => !approve_each);
  return (
    <Group
      label="Approved in advance"
      hint="For any other tool that asks, a run waits and tells you in the inbox."
    >
      <Choices
        options={asking.map(({ name }) => [name, name])}
        empty="No tool can be approved in advance."
        {...chosen}
      />
    </Group>
  );
}
