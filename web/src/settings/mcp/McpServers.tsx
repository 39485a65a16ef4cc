import { useMutation, useQuery } from "@tanstack/react-query";
import { every, type Schemas } from "@turnkeep/client";
import { Globe, Pencil, Plug, Plus, SquareTerminal, Trash2, Wrench } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "../../api/client";
import { mcpServers, refresh } from "../../api/queries";
import { useMay } from "../../api/rights";
import { Problem, Section, Vacant } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { counted } from "../../ui/format";
import { Menu } from "../../ui/Menu";
import { Row, Rows } from "../../ui/Page";
import { Badge, Loaded, Notice, Spinner } from "../../ui/States";
import { ToolRows } from "../Tools";
import { McpDialog } from "./McpDialog";

type Server = Schemas["McpServer"];

export function McpServers() {
  const query = useQuery(mcpServers);
  const isOperator = useMay("operate");
  const [editing, setEditing] = useState<{ server?: Server }>();
  const [testing, setTesting] = useState<string>();
  const remove = useMutation({
    mutationFn: (name: string) => api.DELETE("/mcp-servers/{name}", { params: { path: { name } } }),
    onSettled: () => refresh("mcp-servers"),
  });

  async function askToRemove(name: string) {
    const body = "Agents lose its tools, and everyone who signed in to it is signed out.";
    if (await confirm({ title: `Remove ${name}?`, body, action: "Remove", danger: true }))
      remove.mutate(name);
  }

  function row(server: Server) {
    const { name, description, setup } = server;
    return (
      <Row
        key={name}
        lead={setup ? setup.url ? <Globe /> : <SquareTerminal /> : <Plug />}
        title={
          <div className={styles.line}>
            <span className={styles.name}>{name}</span>
            {setup?.trusted && <Badge tone="warning">Runs without asking</Badge>}
          </div>
        }
        detail={description || setup?.url || setup?.command}
      >
        <Button aria-label={`${isOperator ? "Test" : "Tools of"} ${name}`} onClick={() => setTesting(name)}>
          {isOperator ? "Test" : "Tools"}
        </Button>
        {isOperator && (
          <Menu
            label={`More for ${name}`}
            items={[
              setup && { label: "Edit", icon: Pencil, run: () => setEditing({ server }) },
              { label: "Remove", icon: Trash2, danger: true, run: () => askToRemove(name) },
            ]}
          />
        )}
      </Row>
    );
  }

  return (
    <Section
      title="MCP servers"
      about={
        <>
          Tools from other programs and services. Give one to an <Link href="/agents">agent</Link>, or mention
          it with @ in a chat.
        </>
      }
      action={
        isOperator && (
          <Button icon={Plus} onClick={() => setEditing({})}>
            Add server
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {(all) =>
          all.length ? (
            <Rows label="MCP servers">{all.map(row)}</Rows>
          ) : (
            <Vacant icon={Plug} title="No MCP servers yet">
              {isOperator
                ? "Add one by its address, or by the command that starts it."
                : "An operator can add them."}
            </Vacant>
          )
        }
      </Loaded>
      {editing && (
        <McpDialog server={editing.server} onSaved={setTesting} onClose={() => setEditing(undefined)} />
      )}
      {testing && <Test name={testing} onClose={() => setTesting(undefined)} />}
    </Section>
  );
}

function Test({ name, onClose }: { name: string; onClose: () => void }) {
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: ["mcp-tools", name],
    queryFn: () =>
      every((query) => api.GET("/mcp-servers/{name}/tools", { params: { path: { name }, query } })),
    gcTime: 0,
    refetchOnWindowFocus: false,
  });

  const actions = (
    <>
      {error && <Button onClick={() => refetch()}>Try again</Button>}
      <Button kind="primary" onClick={onClose} data-autofocus>
        Done
      </Button>
    </>
  );
  return (
    <Dialog title={`Tools of ${name}`} actions={actions} onClose={onClose}>
      <div role="status" tabIndex={0}>
        {isFetching ? (
          <p className={styles.line}>
            <Spinner /> Connecting…
          </p>
        ) : error ? (
          <Problem error={error} />
        ) : (
          data && <Notice tone="good">Connected. It has {counted(data.length, "tool")}.</Notice>
        )}
      </div>
      {data &&
        !error &&
        (data.length ? <ToolRows tools={data} /> : <Vacant icon={Wrench} title="It offers no tools" />)}
    </Dialog>
  );
}
