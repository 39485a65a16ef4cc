/** Draws one page, beneath an unseen layer of its text that can be selected, read aloud and highlighted. */

import { TextLayer, type PDFDocumentProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import { useEffect, useRef, useState } from "react";
import { useSettled } from "../../ui/hooks";
import { Remark } from "../Viewer";
import { highlight } from "./highlight";
import styles from "./Pdf.module.css";

// Safari draws nothing on a larger canvas.
const MOST_PIXELS = 2 ** 24;
const NOT_FOUND = "The passage is on this page, but could not be marked here. The text view has it.";

interface Props {
  pdf: PDFDocumentProxy;
  number: number;
  /** At 1, the page is as wide as its room. */
  zoom: number;
  passage?: string;
}

export function PdfPage({ pdf, number, zoom, passage }: Props) {
  const desk = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState(0);
  const [problem, setProblem] = useState<string | null>(null);
  const width = (useSettled(room, 100) || room) * zoom;

  useEffect(() => {
    const observer = new ResizeObserver(
      ([entry]) => entry?.contentRect.width && setRoom(entry.contentRect.width),
    );
    observer.observe(desk.current!);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (!width) return;
    const ending = new AbortController();

    function show({ paper, runs }: Drawn) {
      if (ending.signal.aborted) return;
      desk.current?.replaceChildren(paper);
      desk.current?.scrollTo({ top: 0 });
      const mark = passage ? highlight(runs, passage) : null;
      mark?.scrollIntoView({ block: "center", inline: "nearest" });
      setProblem(passage && !mark ? NOT_FOUND : null);
    }

    function fail() {
      if (ending.signal.aborted) return;
      desk.current?.replaceChildren();
      setProblem("This page could not be drawn.");
    }

    draw(pdf, number, width, ending.signal).then(show, fail);
    return () => ending.abort();
  }, [pdf, number, width, passage]);

  return (
    <div className={styles.pdf}>
      {problem && <Remark>{problem}</Remark>}
      <div ref={desk} role="group" aria-label={`Page ${number}`} tabIndex={0} className={styles.desk} />
    </div>
  );
}

interface Drawn {
  paper: HTMLElement;
  runs: HTMLElement[];
}

/** Out of sight, so that the last page stays until this one is whole. */
async function draw(
  pdf: PDFDocumentProxy,
  number: number,
  width: number,
  signal: AbortSignal,
): Promise<Drawn> {
  const page = await pdf.getPage(number);
  signal.throwIfAborted();
  const viewport = page.getViewport({ scale: width / page.getViewport({ scale: 1 }).width });
  const density = Math.min(
    Math.max(devicePixelRatio, 2),
    Math.sqrt(MOST_PIXELS / (viewport.width * viewport.height)),
  );

  const canvas = document.createElement("canvas");
  canvas.width = viewport.width * density;
  canvas.height = viewport.height * density;
  const container = document.createElement("div");
  const paper = document.createElement("div");
  paper.append(canvas, container);
  paper.style.width = `${viewport.width}px`;
  paper.style.height = `${viewport.height}px`;
  paper.style.setProperty("--total-scale-factor", String(viewport.scale * viewport.userUnit));

  const drawing = page.render({ canvas, viewport, transform: [density, 0, 0, density, 0, 0] });
  signal.addEventListener("abort", () => drawing.cancel());
  const [textContentSource] = await Promise.all([page.getTextContent(), drawing.promise]);
  const layer = new TextLayer({ textContentSource, container, viewport });
  await layer.render();
  page.cleanup();
  return { paper, runs: layer.textDivs };
}
