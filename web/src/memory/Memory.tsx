import { Page } from "../ui/Page";

export default function Memory() {
  return <Page title="Memory">{null}</Page>;
}
