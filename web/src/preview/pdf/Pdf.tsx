/** A PDF, one page at a time. */

import { ChevronLeft, ChevronRight, ZoomIn, ZoomOut } from "lucide-react";
// The other build needs a browser of this very year.
import { getDocument, GlobalWorkerOptions, type PDFDocumentProxy } from "pdfjs-dist/legacy/build/pdf.mjs";
import worker from "pdfjs-dist/legacy/build/pdf.worker.min.mjs?url";
import { useEffect, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Input } from "../../ui/Field";
import { Loading } from "../../ui/States";
import { Unshown } from "../Viewer";
import styles from "./Pdf.module.css";
import { PdfPage } from "./PdfPage";

/** Set by `vite.config.ts`. */
declare const PDF_DATA: string;

GlobalWorkerOptions.workerSrc = worker;

const ZOOMS = [0.5, 0.75, 1, 1.5, 2, 3];

export interface Cited {
  page: number;
  text: string;
}

export default function Pdf({ bytes, cited }: { bytes: Uint8Array; cited?: Cited }) {
  const [opened, setOpened] = useState<PDFDocumentProxy | Error>();

  useEffect(() => {
    const task = getDocument({
      // The worker takes the buffer away.
      data: bytes.slice(),
      cMapUrl: `${PDF_DATA}cmaps/`,
      iccUrl: `${PDF_DATA}iccs/`,
      standardFontDataUrl: `${PDF_DATA}standard_fonts/`,
      wasmUrl: `${PDF_DATA}wasm/`,
      // The page's policy allows neither WebAssembly nor eval, so the worker does the decoding.
      useWorkerFetch: true,
      isEvalSupported: false,
      useSystemFonts: false,
    });
    const take = (outcome: PDFDocumentProxy | Error) => task.destroyed || setOpened(outcome);
    task.promise.then(take, take);
    return () => void task.destroy();
  }, [bytes]);

  if (!opened) return <Loading label="Opening the PDF" />;
  if ("numPages" in opened) return <Pages pdf={opened} cited={cited} />;
  return (
    <Unshown>
      {opened.name === "PasswordException" ? "This PDF needs a password." : "This PDF is damaged."}
    </Unshown>
  );
}

function Pages({ pdf, cited }: { pdf: PDFDocumentProxy; cited?: Cited }) {
  const [number, setNumber] = useState(Math.min(cited?.page ?? 1, pdf.numPages));
  const [typed, setTyped] = useState<string | null>(null);
  const [zoom, setZoom] = useState(1);

  const go = (page: number) => setNumber(Math.min(Math.max(page, 1), pdf.numPages));

  function type(text: string) {
    setTyped(text);
    if (/^\d+$/.test(text)) go(Number(text));
  }

  // A button that became disabled would drop the focus.
  const [smaller, larger] = [-1, 1].map((step) => ZOOMS[ZOOMS.indexOf(zoom) + step]);
  return (
    <>
      <PdfPage
        pdf={pdf}
        number={number}
        zoom={zoom}
        passage={number === cited?.page ? cited.text : undefined}
      />
      <div className={styles.tools}>
        <IconButton
          label="Previous page"
          icon={ChevronLeft}
          aria-disabled={number === 1}
          onClick={() => go(number - 1)}
        />
        <Input
          aria-label="Page"
          inputMode="numeric"
          value={typed ?? number}
          onFocus={(event) => event.target.select()}
          onChange={(event) => type(event.target.value)}
          onBlur={() => setTyped(null)}
        />
        <span>of {pdf.numPages}</span>
        <IconButton
          label="Next page"
          icon={ChevronRight}
          aria-disabled={number === pdf.numPages}
          onClick={() => go(number + 1)}
        />
        <div>
          {cited && (
            <Button
              kind="quiet"
              aria-label="Back to the passage"
              aria-disabled={cited.page === number}
              onClick={() => go(cited.page)}
            >
              Passage
            </Button>
          )}
        </div>
        <IconButton
          label="Zoom out"
          icon={ZoomOut}
          aria-disabled={!smaller}
          onClick={() => setZoom(smaller ?? zoom)}
        />
        <IconButton
          label="Zoom in"
          icon={ZoomIn}
          aria-disabled={!larger}
          onClick={() => setZoom(larger ?? zoom)}
        />
      </div>
    </>
  );
}
