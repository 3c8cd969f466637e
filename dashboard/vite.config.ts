import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { defineConfig, type Plugin } from "vite"

/** Vite collects the licences of scripts only, and the typeface's has to travel with it too. */
const fontLicence: Plugin = {
  name: "font-licence",
  generateBundle() {
    const source = readFileSync(createRequire(import.meta.url).resolve("@fontsource-variable/inter/LICENSE"))
    this.emitFile({ type: "asset", fileName: "licences/inter.txt", source })
  },
}

export default defineConfig({
  // Relative addresses let a host mount the page under any path.
  base: "./",
  plugins: [fontLicence],
  build: {
    outDir: "../dist/dashboard",
    emptyOutDir: true,
    // The content security policy allows no data: addresses.
    assetsInlineLimit: 0,
    license: { fileName: "licences/scripts.md" },
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  server: { proxy: { "/api/v1": { target: "http://127.0.0.1:4280", changeOrigin: false } } },
})
