import { readFile } from "node:fs/promises"
import type { Plugin } from "esbuild"

const readsWasm = /await getWasmBinary\(\w+\)/

/**
 * Puts pg_dump's WebAssembly into the bundle. Its package can only read it from beside itself, and cannot be installed
 * with cronqueue, as each of its releases demands one exact PGlite.
 */
export const inlinePgDump: Plugin = {
  name: "inline-pg-dump",
  setup(bundler) {
    bundler.onLoad({ filter: /pg_dump\.wasm$/ }, async ({ path }) => ({
      loader: "base64",
      contents: await readFile(path),
    }))
    bundler.onLoad({ filter: /pglite-tools[\\/]dist[\\/]chunk-\w+\.js$/ }, async ({ path }) => {
      const source = await readFile(path, "utf8")
      if (!readsWasm.test(source)) throw new Error("pglite-tools loads pg_dump.wasm in a new way. Update this plugin.")
      const inlined = source.replace(readsWasm, 'Buffer.from(pgDumpWasm, "base64")')
      return { contents: `import pgDumpWasm from "./pg_dump.wasm";${inlined}` }
    })
  },
}
