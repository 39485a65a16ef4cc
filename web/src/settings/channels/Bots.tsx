/** Each app's bot and its state. An operator sets it up, starts it and stops it. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { every, type Schemas } from "@turnkeep/client";
import { Pencil } from "lucide-react";
import { useState } from "react";
import { api } from "../../api/client";
import { refresh } from "../../api/queries";
import { useMay } from "../../api/rights";
import { Section } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button, IconButton } from "../../ui/Button";
import { Row, Rows } from "../../ui/Page";
import { Badge, Loaded, type Tone } from "../../ui/States";
import { config as configQuery } from "../config";
import { APPS, type App } from "./apps";
import { TokenDialog } from "./TokenDialog";

type State = Schemas["ChannelState"];

const STATUSES: Record<State["status"], [label: string, tone: Tone]> = {
  unconfigured: ["Not set up", "neutral"],
  stopped: ["Stopped", "neutral"],
  connecting: ["Connecting", "accent"],
  running: ["Running", "good"],
  retrying: ["Trying again", "warning"],
  failed: ["Failed", "danger"],
};

export function Bots() {
  const isOperator = useMay("operate");
  const states = useQuery({
    queryKey: ["channels"],
    queryFn: () => every((query) => api.GET("/channels", { params: { query } })),
    refetchInterval: ({ state }) => (state.data?.some((each) => each.status === "connecting") ? 500 : 5000),
  });
  const config = useQuery({ ...configQuery, enabled: isOperator }).data;
  const [editing, setEditing] = useState<App>();
  const turn = useMutation({
    mutationFn: ({ app, on }: { app: App; on: boolean }) =>
      api.POST(on ? "/channels/{app}/start" : "/channels/{app}/stop", { params: { path: { app } } }),
    onSettled: () => refresh("channels"),
  });

  function controls({ app, status }: State) {
    const { label } = APPS[app];
    if (status === "unconfigured")
      return (
        <Button aria-label={`Set up ${label}`} onClick={() => setEditing(app)}>
          Set up
        </Button>
      );

    const on = status === "stopped" || status === "failed";
    return (
      <>
        <Button
          aria-label={`${on ? "Start" : "Stop"} ${label}`}
          busy={turn.isPending && turn.variables.app === app}
          onClick={() => turn.mutate({ app, on })}
        >
          {on ? "Start" : "Stop"}
        </Button>
        <IconButton label={`Edit ${label}`} icon={Pencil} onClick={() => setEditing(app)} />
      </>
    );
  }

  function row(state: State) {
    const { label, icon: Icon } = APPS[state.app];
    const [status, tone] = STATUSES[state.status];
    const hint = state.status === "unconfigured" && !isOperator && "An operator can set it up.";
    return (
      <Row
        key={state.app}
        lead={<Icon />}
        title={
          <div className={styles.line}>
            <span className={styles.name}>{label}</span>
            <Badge tone={tone}>{status}</Badge>
          </div>
        }
        detail={state.problem ?? (state.bot ? `Write to ${state.bot}` : hint)}
      >
        {isOperator && controls(state)}
      </Row>
    );
  }

  return (
    <Section
      title="Chat apps"
      about="Talk to your agents, and hear from your routines, in Telegram or Slack. The server needs no public address."
    >
      <Loaded query={states}>{(all) => <Rows label="Chat apps">{all.map(row)}</Rows>}</Loaded>
      {editing && config && (
        <TokenDialog app={editing} config={config} onClose={() => setEditing(undefined)} />
      )}
    </Section>
  );
}
