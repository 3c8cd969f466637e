import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { afterAll } from "@effect/vitest"
import { root } from "../../scripts/bundle.ts"
import { blocksIn, examples } from "../../scripts/manual.ts"

await mkdir(join(root, "build"), { recursive: true })
/** The examples' working folder. It is inside the repository, so that their imports are found. */
export const folder = await mkdtemp(join(root, "build/examples-"))
process.chdir(folder)
afterAll(() => {
  // Other test files run in this process next.
  process.chdir(root)
  return rm(folder, { recursive: true, force: true })
})

/** The first block of a page in a language. */
export const firstBlock = (page: string, language: string): string => {
  const block = blocksIn(language).find((found) => found.page === page)
  if (block === undefined) throw new Error(`${page} has no ${language} block.`)
  return block.code
}

// The page on plugins tests the plugin that it opens with.
await mkdir("path/to/plugin/server", { recursive: true })
await writeFile("path/to/plugin/manifest.json", firstBlock("docs/plugins.md", "json"))
await writeFile("path/to/plugin/server/jobs.ts", firstBlock("docs/plugins.md", "ts"))

// Loading runs an example's statements, and adds its own tests to those of the file that imports this one.
const loaded: Array<{ readonly page: string; readonly module: Record<string, unknown> }> = []
for (const { page, name, code } of examples) {
  await writeFile(`${name}.ts`, code)
  loaded.push({ page, module: await import(join(folder, `${name}.ts`)) })
}

/** What an example on a page exports. `npm run check` compiles the examples; here their types are taken on trust. */
export const exported = <A>(page: string, name: string): A => {
  const example = loaded.find((found) => found.page === page && name in found.module)
  if (example === undefined) throw new Error(`No example in ${page} exports ${name}.`)
  return example.module[name] as A
}
