/** Files that are text: code, Markdown, tables and HTML. */

import { FileText } from "lucide-react";
import { lazy, useMemo } from "react";
import { Code } from "../markdown/Code";
import { Markdown } from "../markdown/Markdown";
import { Boundary } from "../ui/Boundary";
import { bytes } from "../ui/format";
import { Empty, Loaded } from "../ui/States";
import { textOf, useContent, type Content } from "./content";
import { endingOf, type Kind } from "./kinds";
import styles from "./Preview.module.css";
import { Remark, Unshown } from "./Viewer";

const Table = lazy(() => import("./Table"));

const MOST_BYTES: Partial<Record<Kind, number>> = { table: 1_000_000, html: 10_000_000 };
const MOST_PLAIN_BYTES = 200_000;

export function TextPreview({ name, address, kind }: { name: string; address: string; kind: Kind }) {
  const query = useContent(address, MOST_BYTES[kind] ?? MOST_PLAIN_BYTES);
  return <Loaded query={query}>{(content) => <Text name={name} kind={kind} content={content} />}</Loaded>;
}

function Text({ name, kind, content }: { name: string; kind: Kind; content: Content }) {
  const text = useMemo(() => textOf(content), [content]);
  if (text === null) return <Unshown>This file is not text in UTF-8 or UTF-16.</Unshown>;
  if (!text) return <Empty icon={FileText} title="This file is empty" />;
  if (kind === "table") {
    return (
      <Boundary>
        <Table text={text} isCut={content.isCut} />
      </Boundary>
    );
  }

  return (
    <>
      {content.isCut && (
        <Remark>These are the first {bytes(content.bytes.length)}. The download has it all.</Remark>
      )}
      {kind === "html" ? (
        <Html name={name} text={text} />
      ) : (
        <div role="group" aria-label="Content" tabIndex={0} className={styles.scroller}>
          {kind === "markdown" ? <Markdown text={text} /> : <Code text={text} language={endingOf(name)} />}
        </div>
      )}
    </>
  );
}

function Html({ name, text }: { name: string; text: string }) {
  return (
    <>
      <iframe
        key={text}
        src="/frame.html"
        // For the frame's own script. Its policy runs no other.
        sandbox="allow-scripts"
        title={`Preview of ${name}`}
        className={styles.frame}
        // A sandboxed frame has no origin that could be named.
        onLoad={(event) => event.currentTarget.contentWindow?.postMessage(text, "*")}
      />
      <p className={styles.foot}>Scripts, links and files from elsewhere are off in a preview.</p>
    </>
  );
}
