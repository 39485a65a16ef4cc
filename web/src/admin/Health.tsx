import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "@turnkeep/client";
import { RefreshCw } from "lucide-react";
import { api, body } from "../api/client";
import { Problem, Prose, Section } from "../forms/layout";
import parts from "../forms/parts.module.css";
import { Button } from "../ui/Button";
import { capitalized } from "../ui/format";
import { Row, Rows } from "../ui/Page";
import { Badge, Loaded, type Tone } from "../ui/States";
import styles from "./Admin.module.css";

const VERDICTS: Record<Schemas["Check"]["status"], [label: string, tone: Tone]> = {
  ok: ["Good", "good"],
  warning: ["Warning", "warning"],
  fault: ["Fault", "danger"],
};

export function Health() {
  const health = useQuery({
    queryKey: ["health"],
    queryFn: () => body(api.GET("/health")),
    // The checks start programs and call the model's provider.
    refetchOnWindowFocus: false,
  });

  function row({ name, status, found, fix }: Schemas["Check"]) {
    const [verdict, tone] = VERDICTS[status];
    const detail = (
      <>
        <Prose text={found} />
        {fix && (
          <span className={styles.fix}>
            <Prose text={fix} />
          </span>
        )}
      </>
    );
    return (
      <Row key={name} title={<span className={parts.name}>{capitalized(name)}</span>} detail={detail}>
        <Badge tone={tone}>{verdict}</Badge>
      </Row>
    );
  }

  const about = (
    <>
      The checks of <code>turnkeep doctor</code>, on the node that answers.{" "}
      {health.data && `It runs Turnkeep ${health.data.version}.`}
    </>
  );
  const again = (
    <Button icon={RefreshCw} busy={health.isFetching} onClick={() => health.refetch()}>
      Check again
    </Button>
  );
  return (
    <Section title="Health" about={about} action={again}>
      {health.data && <Problem error={health.error} />}
      <Loaded query={health}>{({ checks }) => <Rows label="Checks">{checks.map(row)}</Rows>}</Loaded>
    </Section>
  );
}
