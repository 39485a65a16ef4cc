/** Numbers, times and words as people read them. */

export const DEVICE_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const SPANS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export const capitalized = (words: string) => words.charAt(0).toUpperCase() + words.slice(1);

export function bytes(size: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(size, 1)) / 3), 3);
  const value = size / 1000 ** power;
  return `${value.toFixed(power && value < 10 ? 1 : 0)} ${["B", "KB", "MB", "GB"][power]}`;
}

export function duration(milliseconds: number): string {
  const seconds = milliseconds / 1000;
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

export function calendarDay(time: string): string {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function ago(time: string): string {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  if (seconds > 7 * 86_400) return calendarDay(time);
  const span = SPANS.find(([, length]) => seconds >= length);
  return span ? RELATIVE.format(-Math.floor(seconds / span[1]), span[0]) : "just now";
}

/** A model's name without its provider and its owner. */
export function modelName(model: string): string {
  return model.replace(/^.*?:(.*\/)?/, "");
}

/** What stays in a field once its text has been sent, if more was typed while that took its time. */
export const typedSince = (sent: string, now: string) =>
  now.startsWith(sent) ? now.slice(sent.length) : now;

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}
