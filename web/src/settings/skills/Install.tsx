/** Shows what a zip would install, and installs those very bytes once the user agrees. */

import { useMutation } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { client } from "../../api/client";
import { refresh } from "../../api/queries";
import { Problem, SHOWS_ERROR } from "../../forms/layout";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { counted } from "../../ui/format";
import { Notice } from "../../ui/States";
import { tell } from "../../ui/toasts";
import { Contents } from "./Contents";

const MAX_ZIP_BYTES = 16 * 2 ** 20;

interface Previewed {
  zip: ArrayBuffer;
  skill: Schemas["SkillPreview"];
}

const post = (path: string, zip: ArrayBuffer) =>
  client.fetch(path, { method: "POST", headers: { "Content-Type": "application/zip" }, body: zip });

export async function preview(file: File): Promise<Previewed> {
  // A server that refuses in the middle of an upload looks to a browser like one that has gone.
  if (file.size > MAX_ZIP_BYTES) throw new Error("A skill’s zip may be at most 16 MiB.");
  const zip = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read. If it is a folder, make a zip of it first.`);
  });
  return { zip, skill: await (await post("/skills/preview", zip)).json() };
}

export function Install({ zip, skill, onClose }: Previewed & { onClose: () => void }) {
  const { name, replaces, files, confirmation } = skill;
  const scripts = files.filter((file) => file.script).length;
  const install = useMutation({
    mutationFn: () => post(`/skills?${new URLSearchParams({ confirmation })}`, zip),
    meta: SHOWS_ERROR,
    onSuccess: async () => {
      await refresh("skills");
      onClose();
      tell(`${name} is installed.`);
    },
  });

  const verb = replaces ? "Update" : "Install";
  const isSame = replaces && !(replaces.added.length + replaces.changed.length + replaces.removed.length);
  const actions = (
    <>
      <Button onClick={onClose} data-autofocus>
        Cancel
      </Button>
      {!isSame && (
        <Button type="submit" kind="primary" busy={install.isPending}>
          {verb}
        </Button>
      )}
    </>
  );
  return (
    <Dialog wide title={`${verb} ${name}?`} actions={actions} onClose={onClose} onSubmit={install.mutate}>
      <p>{skill.description}</p>
      {isSame ? (
        <Notice>These are the files of version {replaces.version}, which you already use.</Notice>
      ) : (
        <Notice tone="warning">
          Its instructions count as your own, so read them first.
          {scripts > 0 && ` It has ${counted(scripts, "script")} that an agent can run.`}
          {replaces && ` It replaces version ${replaces.version}, to which you can go back.`}
        </Notice>
      )}
      <Contents instructions={skill.instructions} files={files} replaces={replaces} />
      <Problem error={install.error} />
    </Dialog>
  );
}
