/**
 * Finds a passage among a page's runs of text.
 *
 * The server read the page with another library and made Markdown of it, so only letters and digits are compared.
 */

// Anything shorter could stand anywhere on the page.
const SHORTEST_PIECE = 12;

type Span = [start: number, end: number];

const essence = (text: string) => [...text].map(folded).join("");
const folded = (character: string) =>
  character
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** Wraps it in `mark` elements, and returns the first. */
export function highlight(runs: HTMLElement[], passage: string): HTMLElement | undefined {
  const page = essence(runs.map((run) => run.textContent).join(""));
  const isCited = new Uint8Array(page.length);
  for (const span of spansOf(passage, page)) isCited.fill(1, ...span);

  const marks: HTMLElement[] = [];
  let position = 0;
  for (const run of runs) {
    const pieces: { text: string; isMarked: boolean }[] = [];
    for (const character of run.textContent) {
      const { length } = folded(character);
      // Spaces and punctuation go with what they follow.
      const isMarked = !!isCited[length || !pieces.length ? position : position - 1];
      const last = pieces.at(-1);
      if (last?.isMarked === isMarked) last.text += character;
      else pieces.push({ text: character, isMarked });
      position += length;
    }

    run.replaceChildren(
      ...pieces.map(({ text, isMarked }) => {
        if (!isMarked) return text;
        const mark = Object.assign(document.createElement("mark"), { textContent: text });
        marks.push(mark);
        return mark;
      }),
    );
  }
  return marks[0];
}

function spansOf(passage: string, page: string): Span[] {
  const whole = essence(passage);
  const start = page.indexOf(whole);
  if (start >= 0) return [[start, start + whole.length]];

  // Columns and tables may have been read in another order.
  const spans: Span[] = [];
  for (const piece of passage.split(/[\n|]|[.。]\s/).map(essence)) {
    const after = spans.at(-1)?.[1];
    const next = page.indexOf(piece, after);
    const found = next < 0 ? page.indexOf(piece) : next;
    const isSure = piece.length >= SHORTEST_PIECE || found === after;
    if (found >= 0 && isSure) spans.push([found, found + piece.length]);
  }
  return spans;
}
