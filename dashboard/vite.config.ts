import { defineConfig } from "vite"

export default defineConfig({
  // Relative addresses let a host mount the page under any path.
  base: "./",
  build: {
    outDir: "../dist/dashboard",
    emptyOutDir: true,
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    license: { fileName: "licenses.md" },
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { "/api/v1": { target: "http://127.0.0.1:4280", changeOrigin: false } } },
})
