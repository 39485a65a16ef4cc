import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { Artifact } from "@turnkeep/client";
import { Package } from "lucide-react";
import { useState } from "react";
import { api, body } from "../api/client";
import { ArtifactRow } from "../artifacts/ArtifactRow";
import { ArtifactView } from "../artifacts/ArtifactView";
import { Rows } from "../ui/Page";
import { Pager, PER_PAGE } from "../ui/Pager";
import { Empty, Loaded } from "../ui/States";
import { Behind } from "./Behind";
import styles from "./Workspace.module.css";

interface Props {
  sessionId: string;
  opened?: Artifact;
  onOpen: (artifact?: Artifact) => void;
}

export function Artifacts({ sessionId, opened, onOpen }: Props) {
  const [offset, setOffset] = useState(0);
  const list = useQuery({
    queryKey: ["workspace", sessionId, "artifacts", offset],
    queryFn: () =>
      body(
        api.GET("/sessions/{session_id}/artifacts", {
          params: { path: { session_id: sessionId }, query: { limit: PER_PAGE, offset } },
        }),
      ),
    placeholderData: keepPreviousData,
  });

  const close = () => onOpen(undefined);
  const front = opened && (
    <ArtifactView key={opened.id} artifact={opened} sessionId={sessionId} onBack={close} onDeleted={close} />
  );
  return (
    <Behind front={front}>
      <Loaded query={list}>
        {({ items, total }) =>
          total ? (
            <div className={styles.artifacts}>
              <Rows label="Artifacts">
                {items.map((each) => (
                  <ArtifactRow key={each.id} artifact={each} onOpen={() => onOpen(each)} />
                ))}
              </Rows>
              <Pager offset={offset} total={total} onMove={setOffset} />
            </div>
          ) : (
            <Empty icon={Package} title="No artifacts yet">
              What the agent saves under <code>output/</code> is kept here, in every version.
            </Empty>
          )
        }
      </Loaded>
    </Behind>
  );
}
