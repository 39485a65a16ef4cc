/** Markdown as React elements. Nothing in it becomes markup, and nothing is fetched for it. */

import { Image } from "lucide-react";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { createContext, Fragment, memo, use, useDeferredValue, useMemo, type ReactNode } from "react";
import { Boundary } from "../ui/Boundary";
import { Code } from "./Code";
import styles from "./Markdown.module.css";

/** What to show for a mark such as [1]. With nothing, it stays text. */
export const Citations = createContext<(number: number) => ReactNode>(() => null);

// A longer text could take the parser seconds.
const LONGEST = 200_000;
const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
const MARK = /(\[[1-9]\d{0,2}(?:, ?[1-9]\d{0,2})*\])/;

export function Markdown({ text }: { text: string }) {
  const plain = <p className={styles.plain}>{text}</p>;
  return (
    <div className={styles.markdown}>
      {text.length > LONGEST ? (
        plain
      ) : (
        <Boundary fallback={plain}>
          <Blocks text={text} />
        </Boundary>
      )}
    </div>
  );
}

function Blocks({ text }: { text: string }) {
  const shown = useDeferredValue(text);
  const blocks = useMemo(() => Lexer.lex(shown, { gfm: true, breaks: true }), [shown]);
  const links = JSON.stringify(blocks.links);
  return blocks.map((token, index) => <Block key={index} token={token} links={links} />);
}

// While an answer streams, only its last block is drawn again, unless that defines a link which others may use.
const Block = memo(
  function Block({ token }: { token: Token; links: string }) {
    return element(token as MarkedToken);
  },
  (before, after) => before.token.raw === after.token.raw && before.links === after.links,
);

function elements(tokens: Token[] = []): ReactNode {
  return tokens.map((token, index) => <Fragment key={index}>{element(token as MarkedToken)}</Fragment>);
}

function element(token: MarkedToken): ReactNode {
  switch (token.type) {
    case "paragraph":
      return <p dir="auto">{elements(token.tokens)}</p>;
    case "heading": {
      const Heading = `h${Math.min(token.depth + 1, 6)}` as "h2";
      return <Heading dir="auto">{elements(token.tokens)}</Heading>;
    }
    case "blockquote":
      return <blockquote dir="auto">{elements(token.tokens)}</blockquote>;
    case "list": {
      const items = token.items.map((item, index) => <li key={index}>{elements(item.tokens)}</li>);
      return token.ordered ? (
        <ol dir="auto" start={Number(token.start)}>
          {items}
        </ol>
      ) : (
        <ul dir="auto">{items}</ul>
      );
    }
    case "checkbox":
      return (
        <input
          type="checkbox"
          checked={token.checked}
          disabled
          aria-label={token.checked ? "Done" : "Not done"}
        />
      );
    case "code":
      return <Code text={token.text} language={token.lang?.split(/\s/)[0]} />;
    case "table":
      return <Table table={token} />;
    case "hr":
      return <hr />;
    case "br":
      return <br />;
    case "strong":
    case "em":
    case "del":
      return <token.type>{elements(token.tokens)}</token.type>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return <Link address={token.href}>{elements(token.tokens)}</Link>;
    case "image":
      // Its address could carry what the model has read to whoever wrote that.
      return (
        <Link address={token.href}>
          <Image className={styles.image} /> {token.text || "Image"}
        </Link>
      );
    case "html":
      if (/^<br\s*\/?>$/i.test(token.raw)) return <br />;
      return token.block ? <p className={styles.plain}>{token.raw.trimEnd()}</p> : token.raw;
    case "def":
      return <p>{token.raw}</p>;
    case "text":
      return token.tokens ? elements(token.tokens) : <Words text={token.text} />;
    case "escape":
      return token.text;
    default:
      return null;
  }
}

function Words({ text }: { text: string }) {
  return text
    .split(MARK)
    .map((piece, index) => (index % 2 ? <Mark key={index} text={piece} /> : unescaped(piece)));
}

/** It may name several sources, as [1, 2]. */
function Mark({ text }: { text: string }) {
  const citation = use(Citations);
  const marks = text
    .slice(1, -1)
    .split(",")
    .map((number) => citation(Number(number)));
  return marks.every(Boolean) ? marks.map((mark, index) => <Fragment key={index}>{mark}</Fragment>) : text;
}

function Link({ address, children }: { address: string; children: ReactNode }) {
  if (!SAFE_LINK.test(address)) return <span title={address}>{children}</span>;
  return (
    <a href={unescaped(address)} title={address} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function Table({ table }: { table: Tokens.Table }) {
  const cells = (row: Tokens.TableCell[], Cell: "th" | "td") =>
    row.map((cell, index) => (
      <Cell key={index} data-align={cell.align}>
        {elements(cell.tokens)}
      </Cell>
    ));
  return (
    <div className={styles.table} tabIndex={0}>
      <table>
        <thead>
          <tr>{cells(table.header, "th")}</tr>
        </thead>
        <tbody>
          {table.rows.map((row, index) => (
            <tr key={index}>{cells(row, "td")}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function unescaped(text: string): string {
  return text.replace(
    /&#?\w{1,32};/g,
    (entity) => new DOMParser().parseFromString(`<pre>${entity}`, "text/html").body.textContent ?? entity,
  );
}
