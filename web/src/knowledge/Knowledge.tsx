import { Page } from "../ui/Page";

export default function Knowledge() {
  return <Page title="Knowledge">{null}</Page>;
}
