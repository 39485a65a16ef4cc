import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { common, createLowlight } from "lowlight";
import { Fragment, jsx, jsxs } from "react/jsx-runtime";

const highlighter = createLowlight(common);

export default function Highlighted({ text, language }: { text: string; language: string }) {
  if (!highlighter.registered(language)) return text;
  return toJsxRuntime(highlighter.highlight(language, text), { Fragment, jsx, jsxs });
}
