import { readFileSync } from "node:fs"
import { readdir, readFile, writeFile } from "node:fs/promises"
import { dirname, join } from "node:path"

const call = /textFile\(\s*import\.meta\.url,\s*"([^"]+)",?\s*\)/g

/** Replaces each `textFile(import.meta.url, "name")` in the code of the source file at `path` with that file's text. */
export const inlineTextFiles = (code: string, path: string): string =>
  path.endsWith("text-file.ts")
    ? code
    : code.replaceAll(call, (_, name: string) => JSON.stringify(readFileSync(join(dirname(path), name), "utf8")))

/** Does so for the modules that were compiled from the folder `source` into the folder `compiled`. */
export const inlineInCompiled = async (source: string, compiled: string): Promise<void> => {
  for (const file of await readdir(compiled, { recursive: true })) {
    if (!file.endsWith(".js")) continue
    const code = await readFile(join(compiled, file), "utf8")
    const inlined = inlineTextFiles(code, join(source, file.replace(/\.js$/, ".ts")))
    if (inlined !== code) await writeFile(join(compiled, file), inlined)
  }
}
