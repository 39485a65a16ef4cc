import { useMutation, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { api, body } from "../../api/client";
import { refresh } from "../../api/queries";
import styles from "../../forms/parts.module.css";
import { Button } from "../../ui/Button";
import { confirm, Dialog } from "../../ui/Dialog";
import { ago } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { Badge, Loaded } from "../../ui/States";
import { Contents } from "./Contents";

export function Details({ name, onClose }: { name: string; onClose: () => void }) {
  const address = { params: { path: { name } } };
  const query = useQuery({
    queryKey: ["skills", name],
    queryFn: () => body(api.GET("/skills/{name}", address)),
  });
  const rollBack = useMutation({
    mutationFn: (version: number) => api.POST("/skills/{name}/rollback", { ...address, body: { version } }),
    onSettled: () => refresh("skills"),
  });
  const remove = useMutation({
    mutationFn: () => api.DELETE("/skills/{name}", address),
    onSuccess: () => {
      onClose();
      return refresh("skills");
    },
  });

  async function askToRemove() {
    const body = "All its versions are deleted. To keep them, turn the skill off instead.";
    if (await confirm({ title: `Remove ${name}?`, body, action: "Remove", danger: true })) remove.mutate();
  }

  const actions = (
    <>
      <Button icon={Trash2} className={styles.aside} busy={remove.isPending} onClick={askToRemove}>
        Remove skill
      </Button>
      <Button kind="primary" onClick={onClose} data-autofocus>
        Done
      </Button>
    </>
  );
  return (
    <Dialog wide title={name} actions={actions} onClose={onClose}>
      <Loaded query={query}>
        {(skill) => (
          <>
            <p>{skill.description}</p>
            <h3>Versions</h3>
            <Rows label="Versions">
              {[...skill.versions].reverse().map(({ version, installed_at }) => (
                <Row key={version} title={`Version ${version}`} detail={`Installed ${ago(installed_at)}`}>
                  {version === skill.version ? (
                    <Badge tone="good">In use</Badge>
                  ) : (
                    <Button disabled={rollBack.isPending} onClick={() => rollBack.mutate(version)}>
                      Use version {version}
                    </Button>
                  )}
                </Row>
              ))}
            </Rows>
            <Contents instructions={skill.instructions} files={skill.files} />
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
