/** Makes xterm.js keep to the content security policy. It has no option for that, and uses the global `document`. */

/** Gives the page's nonce to the style elements that are made during the call. */
export function withNonce(make: () => void): void {
  const nonce = document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce;
  document.createElement = (name: string) =>
    Object.assign(Document.prototype.createElement.call(document, name), name === "style" && { nonce });
  try {
    make();
  } finally {
    Reflect.deleteProperty(document, "createElement");
  }
}

/** It colours a span by setting its `style` attribute. The policy allows the same through the `style` property. */
export function allowColours(until: AbortSignal): void {
  HTMLSpanElement.prototype.setAttribute = function (name, value) {
    if (name === "style") this.style.cssText = value;
    else Element.prototype.setAttribute.call(this, name, value);
  };
  until.addEventListener("abort", () => Reflect.deleteProperty(HTMLSpanElement.prototype, "setAttribute"));
}
