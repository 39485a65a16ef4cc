import { stored } from "./stored";

export type Theme = "system" | "light" | "dark";

export const theme = stored<Theme>("theme", "system");

export function followTheme(): void {
  const apply = () => (document.documentElement.dataset.theme = theme.get());
  theme.subscribe(apply);
  apply();
}
