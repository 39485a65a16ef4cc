import Papa from "papaparse";
import { useMemo } from "react";
import { counted } from "../ui/format";
import styles from "./Preview.module.css";

const MOST_ROWS = 500;
const MOST_COLUMNS = 50;
const EXCEL_HINT = /^sep=(.)\r?\n/;
const NUMBER = /^[-+−]?[$€£]?\d[\d.,]*%?$/;

/** CSV, whether it is split by commas, semicolons, tabs or pipes. */
export default function Table({ text, isCut }: { text: string; isCut: boolean }) {
  const all = useMemo(() => {
    const [hint = "", delimiter] = EXCEL_HINT.exec(text) ?? [];
    const { data } = Papa.parse(text.slice(hint.length), { delimiter, skipEmptyLines: true });
    return isCut && data.length > 1 ? data.slice(0, -1) : data;
  }, [text, isCut]);

  const [header = [], ...rows] = all.slice(0, MOST_ROWS + 1);
  const width = Math.max(header.length, ...rows.map((row) => row.length));
  const columns = Array.from({ length: Math.min(width, MOST_COLUMNS) }, (_, index) => ({
    index,
    className: rows.every((row) => NUMBER.test(row[index] || "0")) ? styles.number : undefined,
  }));
  const isWhole = !isCut && all.length <= MOST_ROWS + 1 && width <= MOST_COLUMNS;
  const extent = `${counted(rows.length, "row")} and ${counted(columns.length, "column")}`;

  const cells = (row: string[], Cell: "th" | "td") =>
    columns.map(({ index, className }) => (
      <Cell key={index} dir="auto" className={className}>
        {row[index]}
      </Cell>
    ));
  return (
    <>
      <div role="group" aria-label="Content" tabIndex={0} className={styles.table}>
        <table>
          <thead>
            <tr>{cells(header, "th")}</tr>
          </thead>
          <tbody>
            {rows.map((row, index) => (
              <tr key={index}>{cells(row, "td")}</tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className={styles.foot}>{isWhole ? extent : `The first ${extent}. The download has it all.`}</p>
    </>
  );
}
