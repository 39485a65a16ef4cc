import react from "@vitejs/plugin-react";
import { readdirSync, readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";
import { compression } from "vite-plugin-compression2";

/** What pdf.js fetches only for the PDFs that need it: CJK encodings, fonts, and decoders for scans. */
function pdfData(): Plugin {
  const root = new URL("../node_modules/pdfjs-dist/", import.meta.url);
  const { version } = JSON.parse(readFileSync(new URL("package.json", root), "utf8"));
  const served = `assets/pdfjs-${version}/`;
  return {
    name: "pdf-data",
    config: (_, { command }) => ({
      define: { PDF_DATA: JSON.stringify(command === "build" ? `/${served}` : `/@fs${root.pathname}`) },
    }),
    generateBundle() {
      for (const folder of ["cmaps", "iccs", "standard_fonts", "wasm"]) {
        for (const name of readdirSync(new URL(folder, root))) {
          const source = readFileSync(new URL(`${folder}/${name}`, root));
          this.emitFile({ type: "asset", fileName: `${served}${folder}/${name}`, source });
        }
      }
    },
  };
}

export default defineConfig({
  plugins: [react(), pdfData(), compression({ algorithms: ["gzip"], exclude: /\.html$/ })],
  // The client is read from its sources, so that it needs no build of its own.
  resolve: { tsconfigPaths: true },
  // The server puts a new nonce in its place for each response.
  html: { cspNonce: "NONCE_OF_THE_RESPONSE" },
  build: {
    outDir: "../src/turnkeep/page",
    emptyOutDir: true,
    // The content security policy allows no font from a data: address.
    assetsInlineLimit: 0,
    // The terminal and the PDF reader are large, and are loaded only when they are opened.
    chunkSizeWarningLimit: 1500,
    reportCompressedSize: false,
    rolldownOptions: {
      output: {
        // Each module that two pages share would else be a request of its own, down to a single icon.
        codeSplitting: {
          groups: [
            { name: "app", tags: ["$initial"], priority: 1 },
            { name: "shared", minShareCount: 2 },
          ],
        },
      },
    },
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8420", ws: true } } },
});
