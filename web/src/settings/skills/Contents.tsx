import type { Schemas } from "@turnkeep/client";
import styles from "../../forms/parts.module.css";
import { Exactly } from "../../ui/Exactly";
import { bytes } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { Badge } from "../../ui/States";

interface Props {
  instructions: string;
  files: Schemas["SkillFile"][];
  replaces?: Schemas["Replacement"] | null;
}

/** Instructions are shown as they are written: rendered, a part of them could hide. */
export function Contents({ instructions, files, replaces }: Props) {
  return (
    <>
      <h3>Instructions</h3>
      <pre className={styles.text} tabIndex={0}>
        <Exactly text={instructions.replaceAll("\r\n", "\n")} />
      </pre>
      <h3>Files</h3>
      <Rows label="Files">
        {files.map(({ path, size, script }) => (
          <Row key={path} title={<Path path={path} />}>
            {replaces?.added.includes(path) && <Badge tone="good">New</Badge>}
            {replaces?.changed.includes(path) && <Badge tone="accent">Changed</Badge>}
            {script && <Badge tone="warning">Script</Badge>}
            <small className="muted">{bytes(size)}</small>
          </Row>
        ))}
        {replaces?.removed.map((path) => (
          <Row key={path} title={<Path path={path} />}>
            <Badge tone="danger">Removed</Badge>
          </Row>
        ))}
      </Rows>
    </>
  );
}

function Path({ path }: { path: string }) {
  return (
    <code>
      <Exactly text={path} />
    </code>
  );
}
