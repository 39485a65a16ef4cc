/** How a file is shown, by the ending of its name. */

import { File, FileAudio, FileCode, FileImage, FileSpreadsheet, FileText, FileVideo } from "lucide-react";

const ENDINGS = {
  markdown: "md markdown",
  table: "csv tsv",
  html: "html htm xhtml",
  svg: "svg",
  image: "png jpg jpeg gif webp avif bmp ico",
  audio: "mp3 wav m4a ogg oga opus flac aac",
  video: "mp4 webm mov",
  pdf: "pdf",
};

/** A file of any other name is tried as text. */
export type Kind = keyof typeof ENDINGS | "text";

export const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);
export const folderOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const endingOf = (path: string) => /\.([^./]+)$/.exec(path)?.[1]?.toLowerCase() ?? "";

export function kindOf(path: string): Kind {
  const found = Object.entries(ENDINGS).find(([, endings]) => endings.split(" ").includes(endingOf(path)));
  return (found?.[0] ?? "text") as Kind;
}

const ICONS = [
  [FileText, `${ENDINGS.markdown} pdf txt rst docx epub eml log`],
  [FileSpreadsheet, `${ENDINGS.table} xlsx xls`],
  [FileImage, `${ENDINGS.image} svg tif tiff`],
  [FileAudio, ENDINGS.audio],
  [FileVideo, ENDINGS.video],
  [
    FileCode,
    `${ENDINGS.html} py js jsx ts tsx json jsonl css sh c h cpp rs go java rb sql toml yaml yml xml`,
  ],
] as const;

export function FileIcon({ path }: { path: string }) {
  const [Icon] = ICONS.find(([, endings]) => endings.split(" ").includes(endingOf(path))) ?? [File];
  return <Icon />;
}
