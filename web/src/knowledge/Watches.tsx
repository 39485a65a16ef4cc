/** Folders on the server that a base is kept in step with. */

import { useMutation, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { FolderSync, Plus } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { FormDialog } from "../forms/FormDialog";
import { Button } from "../ui/Button";
import { confirm } from "../ui/Dialog";
import { Field, Input } from "../ui/Field";
import { Row, Rows } from "../ui/Page";
import { Badge, Empty, Loaded } from "../ui/States";
import styles from "./Knowledge.module.css";
import { inBase, refreshBase, watchesOf } from "./queries";

export function Watches({ baseId }: { baseId: string }) {
  const [isAdding, setAdding] = useState(false);
  const list = useQuery(watchesOf(baseId));

  const end = useMutation({
    async mutationFn({ id, path }: Schemas["Watch"]) {
      const body = `The documents from ${path} stay in the base, but no longer follow their files.`;
      if (!(await confirm({ title: "Stop watching this folder?", body, action: "Stop watching" }))) return;
      await api.DELETE("/knowledge-bases/{base_id}/watches/{watch_id}", {
        params: { path: { base_id: baseId, watch_id: id } },
      });
      await refreshBase(baseId);
    },
  });

  const add = (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Watch a folder
    </Button>
  );
  return (
    <>
      <Loaded query={list}>
        {(watches) =>
          watches.length ? (
            <>
              <Rows label="Watched folders">
                {watches.map((watch) => (
                  <Row
                    key={watch.id}
                    lead={<FolderSync />}
                    title={<code>{watch.path}</code>}
                    detail={
                      watch.paused ? (
                        <span className={styles.caution}>{watch.paused}</span>
                      ) : (
                        watch.folder && `Into ${watch.folder}`
                      )
                    }
                  >
                    <Badge tone={watch.paused ? "warning" : "good"}>
                      {watch.paused ? "Paused" : "Watching"}
                    </Badge>
                    <Button
                      kind="quiet"
                      aria-label={`Stop watching ${watch.path}`}
                      onClick={() => end.mutate(watch)}
                    >
                      Stop
                    </Button>
                  </Row>
                ))}
              </Rows>
              <div>{add}</div>
            </>
          ) : (
            <Empty icon={FolderSync} title="Keep this base in step with a folder" action={add}>
              Turnkeep follows the new, changed and deleted files of a folder on the server.
            </Empty>
          )
        }
      </Loaded>
      {isAdding && <WatchDialog baseId={baseId} onClose={() => setAdding(false)} />}
    </>
  );
}

function WatchDialog({ baseId, onClose }: { baseId: string; onClose: () => void }) {
  const [path, setPath] = useState("");
  const [folder, setFolder] = useState("");

  async function save() {
    await api.POST("/knowledge-bases/{base_id}/watches", {
      ...inBase(baseId),
      body: { path: path.trim(), folder },
    });
    await refreshBase(baseId);
  }

  return (
    <FormDialog title="Watch a folder" action="Watch" save={save} onClose={onClose}>
      <Field label="Path on the server" hint="The full path, on the machine where Turnkeep runs.">
        <Input
          required
          data-autofocus
          spellCheck={false}
          autoCapitalize="off"
          placeholder="/srv/handbook"
          value={path}
          onChange={(event) => setPath(event.target.value)}
        />
      </Field>
      <Field label="Folder in this base">
        <Input placeholder="None" value={folder} onChange={(event) => setFolder(event.target.value)} />
      </Field>
    </FormDialog>
  );
}
