/** What tells an operator that a setting is not simply in force. */

import type { Schemas } from "@turnkeep/client";
import { Lock } from "lucide-react";
import { Problem, Prose } from "../forms/layout";
import { Button } from "../ui/Button";
import { Badge, Notice } from "../ui/States";
import { isOfCluster, useReload, type Config } from "./config";

export function Marks({ state, isEdited }: { state?: Schemas["SettingState"]; isEdited?: boolean }) {
  if (state?.overridden_by)
    return (
      <Badge>
        <Lock /> Set by {state.overridden_by}
      </Badge>
    );
  if (isEdited) return <Badge tone="accent">Edited</Badge>;
  return (
    state?.pending && <Badge tone="warning">Waits for a {state.needs_restart ? "restart" : "reload"}</Badge>
  );
}

export function InCluster({ config }: { config: Config }) {
  return (
    isOfCluster(config) && (
      <Notice>
        Nothing can be edited here, because this server is one node of a cluster, and each node reads its own
        config file. Change the file for all of them, and then choose Reload on the Server page.
      </Notice>
    )
  );
}

export function EditedByHand({ config }: { config: Config }) {
  const reload = useReload();
  if (config.problem) {
    return (
      <Notice tone="danger">
        <Prose text={config.problem} /> The server goes on with its old settings, but will not start again
        until the file is mended.
      </Notice>
    );
  }

  if (!Object.values(config.settings).some((state) => state.pending && !state.needs_restart)) return null;
  return (
    <>
      <Notice
        tone="warning"
        action={
          <Button busy={reload.isPending} onClick={() => reload.mutate()}>
            Reload now
          </Button>
        }
      >
        The config file was edited by hand, and the server does not use the change yet.
      </Notice>
      <Problem error={reload.error} />
    </>
  );
}
