import { Page } from "../ui/Page";

export default function Library() {
  return <Page title="Artifacts">{null}</Page>;
}
