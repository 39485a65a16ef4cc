/** An xterm.js screen that fits its room and follows the theme. */

import { FitAddon } from "@xterm/addon-fit";
import { Terminal, type ITheme } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";
import { theme } from "../../ui/theme";
import { allowColours, withNonce } from "./policy";

const COLOURS = {
  background: "--sunken",
  foreground: "--text",
  cursor: "--accent",
  cursorAccent: "--sunken",
  selectionBackground: "--line-strong",
  red: "--danger",
  green: "--good",
  yellow: "--warning",
  cyan: "--accent",
};

/** It lasts until the signal is aborted. */
export function openScreen(room: HTMLElement, signal: AbortSignal): Terminal {
  const screen = new Terminal({
    fontFamily: getComputedStyle(room).getPropertyValue("--mono"),
    fontSize: 13,
    lineHeight: 1.2,
    scrollback: 5000,
    // A program cannot know which theme its colours will meet.
    minimumContrastRatio: 4.5,
    theme: coloursIn(room),
  });
  const fitter = new FitAddon();
  screen.loadAddon(fitter);
  withNonce(() => screen.open(room));
  allowColours(signal);

  const observer = new ResizeObserver(() => room.clientHeight && fitter.fit());
  observer.observe(room);

  const recolour = () => (screen.options.theme = coloursIn(room));
  const unsubscribe = theme.subscribe(recolour);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", recolour, { signal });

  signal.addEventListener("abort", () => {
    observer.disconnect();
    unsubscribe();
    screen.dispose();
  });
  return screen;
}

/** xterm.js cannot read `light-dark()`, so the browser works each colour out. */
function coloursIn(room: HTMLElement): ITheme {
  const probe = room.appendChild(document.createElement("span"));
  const pairs = Object.entries(COLOURS).map(([name, value]) => {
    probe.style.color = `var(${value})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(pairs);
}
