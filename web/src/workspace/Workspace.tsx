import type { Artifact } from "../api/types";

export default function Workspace({ sessionId, artifact }: { sessionId: string; artifact?: Artifact }) {
  return <p>{artifact?.path ?? sessionId}</p>;
}
