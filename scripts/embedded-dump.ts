// Writes the empty database that the embedded database starts from.
import { existsSync } from "node:fs"
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises"
import { dirname } from "node:path"
import { fileURLToPath } from "node:url"
import { PGlite } from "@electric-sql/pglite"
import { dumpFile } from "../src/services/database/embedded.ts"

const inRepository = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url))
const { dependencies } = JSON.parse(await readFile(inRepository("package.json"), "utf8")) as {
  dependencies: Record<string, string>
}
// initdb takes ten seconds and its result depends on PGlite alone.
const cached = inRepository(`node_modules/.cache/cronqueue/embedded-${dependencies["@electric-sql/pglite"]}.tar.gz`)

if (!existsSync(cached)) {
  const pglite = await PGlite.create()
  const dump = await pglite.dumpDataDir("gzip")
  await pglite.close()
  await mkdir(dirname(cached), { recursive: true })
  await writeFile(cached, new Uint8Array(await dump.arrayBuffer()))
}
await mkdir(dirname(dumpFile()), { recursive: true })
await copyFile(cached, dumpFile())
