import { useMutation, useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { ScrollText, Upload } from "lucide-react";
import { useRef, useState } from "react";
import { api } from "../../api/client";
import { refresh, skills } from "../../api/queries";
import { Problem, Section, SHOWS_ERROR, Vacant } from "../../forms/layout";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { DropZone } from "../../ui/DropZone";
import { ago } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import { Switch } from "../../ui/Switch";
import { Details } from "./Details";
import { Install, preview } from "./Install";

export function Skills() {
  const query = useQuery(skills);
  const picker = useRef<HTMLInputElement>(null);
  const [opened, setOpened] = useState<string>();
  const previewing = useMutation({ mutationFn: preview, meta: SHOWS_ERROR });
  const take = (files: FileList | null) => files?.[0] && previewing.mutate(files[0]);

  return (
    <DropZone label="Drop a skill’s zip" className={styles.stack} onDrop={({ files }) => take(files)}>
      <Section
        title="Skills"
        about="Folders of instructions and scripts, which an agent loads when a task calls for them."
        action={
          <Button icon={Upload} busy={previewing.isPending} onClick={() => picker.current?.click()}>
            Upload skill
          </Button>
        }
      >
        <input
          ref={picker}
          type="file"
          accept=".zip,application/zip"
          hidden
          onChange={({ target }) => {
            take(target.files);
            target.value = "";
          }}
        />
        <Problem error={previewing.error} />
        <Loaded query={query}>
          {(all) =>
            all.length ? (
              <Rows label="Skills">
                {all.map((skill) => (
                  <SkillRow key={skill.name} skill={skill} onOpen={() => setOpened(skill.name)} />
                ))}
              </Rows>
            ) : (
              <Vacant icon={ScrollText} title="No skills yet">
                Upload or drop a zip of a folder with a SKILL.md. You see what it holds before it is
                installed.
              </Vacant>
            )
          }
        </Loaded>
        {previewing.data && <Install {...previewing.data} onClose={previewing.reset} />}
        {opened && <Details name={opened} onClose={() => setOpened(undefined)} />}
      </Section>
    </DropZone>
  );
}

function SkillRow({ skill, onOpen }: { skill: Schemas["Skill"]; onOpen: () => void }) {
  const { name } = skill;
  const enable = useMutation({
    mutationFn: (enabled: boolean) =>
      api.PATCH("/skills/{name}", { params: { path: { name } }, body: { enabled } }),
    scope: { id: `skill ${name}` },
    onSettled: () => refresh("skills"),
  });
  return (
    <Row
      title={
        <div className={styles.line}>
          <button type="button" className={styles.opener} onClick={onOpen}>
            {name}
          </button>
          <small className="muted">
            Version {skill.version}, {ago(skill.installed_at)}
          </small>
        </div>
      }
      detail={skill.description}
    >
      <Switch
        aria-label={`Enable ${name}`}
        checked={enable.isPending ? enable.variables : skill.enabled}
        onChange={({ target }) => enable.mutate(target.checked)}
      />
    </Row>
  );
}
