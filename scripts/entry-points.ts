import { fileURLToPath } from "node:url"
import manifest from "../package.json" with { type: "json" }

/** What can be imported from the package: its name, its declarations in the package, and its source here. */
export const entryPoints = Object.entries(manifest.exports).flatMap(([subpath, files]) =>
  typeof files === "string"
    ? []
    : {
        name: `cronqueue${subpath.slice(1)}`,
        types: files.types,
        source: fileURLToPath(new URL(files.default.replace(/^\.\/dist\/(.*)\.js$/, "../src/$1.ts"), import.meta.url)),
      },
)
