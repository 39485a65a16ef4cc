import type { Schemas } from "../api/types";

export default function SourceView({ source }: { source: Schemas["Passage"] }) {
  return <p>{source.text}</p>;
}
