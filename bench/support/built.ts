import { existsSync } from "node:fs"
import { join, resolve } from "node:path"
import { pathToFileURL } from "node:url"

/** The built package. `BENCH_DIST` names another build inside the repository, to compare two of them. */
export const dist = resolve(process.env.BENCH_DIST ?? join(import.meta.dirname, "../../dist"))

export function builtFile(entry: string): string {
  const file = join(dist, entry)
  if (!existsSync(file)) throw new Error(`${file} does not exist. Run "npm run build" first.`)
  return file
}

/** Loads an entry point of the built package. Take its type from the sources: `built<typeof import("../src/index.ts")>()`. */
export async function built<Module = typeof import("../../src/index.ts")>(entry = "index.js"): Promise<Module> {
  return import(pathToFileURL(builtFile(entry)).href)
}
