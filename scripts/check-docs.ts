// Checks the manual's links, and compiles its examples and examples/ as a user's project would. test/docs runs them.
import { existsSync } from "node:fs"
import { cp, mkdir, readFile, writeFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import { root } from "./bundle.ts"
import { installDeclarations, tsc } from "./declarations.ts"
import { examples, pages, tutorialFiles } from "./manual.ts"

const anchorsOf = (text: string) =>
  [...text.matchAll(/^#+ (.+)$/gm)].map(([, title = ""]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  )

const isBroken = async (page: string, link: string) => {
  const [path = "", anchor] = link.split("#")
  const target = path === "" ? join(root, page) : join(root, dirname(page), path)
  return !existsSync(target) || (anchor !== undefined && !anchorsOf(await readFile(target, "utf8")).includes(anchor))
}

for (const { path, text } of pages) {
  for (const [, link = ""] of text.matchAll(/\]\((?!https?:)([^)]+)\)/g)) {
    if (!(await isBroken(path, link))) continue
    console.error(`${path} links to ${link}, which is not there.`)
    process.exitCode = 1
  }
}

const project = join(root, "build/docs")
await installDeclarations(project)
for (const { name, code } of examples) await writeFile(join(project, `${name}.ts`), code)
for (const { path, code } of tutorialFiles) {
  await mkdir(join(project, dirname(path)), { recursive: true })
  await writeFile(join(project, path), code)
}
await cp(join(root, "examples"), join(project, "examples"), { recursive: true })
// With `declaration`, an inferred type that users could not name is an error.
const config = { extends: "../../tsconfig.json", compilerOptions: { declaration: true }, include: ["."] }
await writeFile(join(project, "tsconfig.json"), JSON.stringify(config))
await tsc("--project", project)
