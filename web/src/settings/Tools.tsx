import { queryOptions, useQuery } from "@tanstack/react-query";
import { every, type Schemas } from "@turnkeep/client";
import { SearchX } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "../api/client";
import { Prose, Section, Vacant } from "../forms/layout";
import styles from "../forms/parts.module.css";
import { SearchInput } from "../ui/Field";
import { Row, Rows } from "../ui/Page";
import { Badge, Loaded } from "../ui/States";

type Tool = Schemas["ToolInfo"];

const FILE_USES = { reads: "Reads files", changes: "Changes files", runs: "Runs programs" };

export const tools = queryOptions({
  queryKey: ["tools"],
  queryFn: () => every((query) => api.GET("/tools", { params: { query } })),
});

export function Tools() {
  const query = useQuery(tools);
  const [wanted, setWanted] = useState("");
  const matches = (tool: Tool) =>
    `${tool.name} ${tool.description}`.toLowerCase().includes(wanted.trim().toLowerCase());

  const about = (
    <>
      What agents can do on this server. Choose each one’s tools under <Link href="/agents">Agents</Link>, and
      add more with <Link href="/mcp">MCP servers</Link>.
    </>
  );
  return (
    <Section title="Tools" about={about}>
      <SearchInput label="Search tools" value={wanted} onChange={({ target }) => setWanted(target.value)} />
      <Loaded query={query}>
        {(all) =>
          all.some(matches) ? (
            <ToolRows tools={all.filter(matches)} />
          ) : (
            <Vacant icon={SearchX} title="No tool matches" />
          )
        }
      </Loaded>
    </Section>
  );
}

export function ToolRows({ tools }: { tools: Tool[] }) {
  return (
    <Rows label="Tools">
      {tools.map((tool) => (
        <Row
          key={tool.name}
          title={
            <div className={styles.line}>
              <code className={styles.name}>{tool.name}</code>
              <Powers tool={tool} />
            </div>
          }
          detail={tool.description && <Prose text={tool.description.split("\n\n")[0] ?? ""} />}
        />
      ))}
    </Rows>
  );
}

function Powers({ tool }: { tool: Tool }) {
  return (
    <>
      {tool.files ? (
        <Badge tone={tool.files === "reads" ? "good" : "warning"}>{FILE_USES[tool.files]}</Badge>
      ) : (
        tool.read_only && <Badge tone="good">Only reads</Badge>
      )}
      {tool.needs_approval && (
        <Badge tone="accent">{tool.approve_each ? "Asks every time" : "Asks first"}</Badge>
      )}
      {tool.secrets.length > 0 && <Badge>Uses {tool.secrets.join(", ")}</Badge>}
      {tool.source === "python" && <Badge>Added by the operator</Badge>}
    </>
  );
}
