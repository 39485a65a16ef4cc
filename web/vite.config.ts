import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";
import { compression } from "vite-plugin-compression2";

export default defineConfig({
  plugins: [react(), compression({ algorithms: ["gzip"], exclude: /\.html$/ })],
  // The server puts a new nonce in its place for each response.
  html: { cspNonce: "NONCE_OF_THE_RESPONSE" },
  build: {
    outDir: "../src/turnkeep/page",
    emptyOutDir: true,
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    // The terminal and the PDF reader are large, and are loaded only when they are opened.
    chunkSizeWarningLimit: 1500,
    reportCompressedSize: false,
  },
  server: { proxy: { "/api": { target: "http://127.0.0.1:8420", ws: true } } },
});
