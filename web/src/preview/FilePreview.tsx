/** Shows any file in the way that suits it. Nothing in a file is ever run. */

import { useState } from "react";
import { TabList } from "../ui/TabList";
import { kindOf, type Kind } from "./kinds";
import { Media } from "./Media";
import { TextPreview } from "./TextPreview";
import { Viewer, type ViewerProps } from "./Viewer";

const WITH_SOURCE: Kind[] = ["markdown", "table", "html", "svg"];
const TEXTS: Kind[] = ["markdown", "table", "html", "text"];
const VIEWS = ["Preview", "Source"] as const;

export function FilePreview({ size, controls, ...file }: ViewerProps & { address: string; size?: number }) {
  const [view, setView] = useState<(typeof VIEWS)[number]>("Preview");
  const { name, address } = file;
  const kind = view === "Source" ? "text" : kindOf(name);

  const all = (
    <>
      {WITH_SOURCE.includes(kindOf(name)) && (
        <TabList compact label="View" names={VIEWS} chosen={view} onChoose={setView} />
      )}
      {controls}
    </>
  );
  return (
    <Viewer {...file} controls={all}>
      {TEXTS.includes(kind) ? (
        <TextPreview name={name} address={address} kind={kind} />
      ) : (
        <Media key={address} name={name} address={address} size={size} />
      )}
    </Viewer>
  );
}
