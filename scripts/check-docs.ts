// Compiles the TypeScript examples of the README and the manual, and checks the links between their pages.
import { spawnSync } from "node:child_process"
import { existsSync } from "node:fs"
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises"
import { dirname, join } from "node:path"
import manifest from "../package.json" with { type: "json" }
import { root } from "./bundle.ts"

const folder = join(root, "build/docs")
const manual = (await readdir(join(root, "docs"))).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`)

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

await rm(folder, { recursive: true, force: true })
await mkdir(folder, { recursive: true })
for (const page of ["README.md", "CONTRIBUTING.md", ...manual]) {
  const text = await readFile(join(root, page), "utf8")
  // An example without imports is a fragment.
  for (const { 1: code = "", index } of text.matchAll(/^```ts\n((?:\/\/.*\n)*import [^]*?)^```/gm)) {
    const line = text.slice(0, index).split("\n").length
    await writeFile(join(folder, `${page.replaceAll("/", "-")}-${line}.ts`), code)
  }
  for (const [, link = ""] of text.matchAll(/\]\((?!https?:)([^)]+)\)/g)) {
    if (!(await isBroken(page, link))) continue
    console.error(`${page} links to ${link}, which is not there.`)
    process.exitCode = 1
  }
}

const paths = Object.fromEntries(
  Object.entries(manifest.exports).flatMap(([entry, files]) =>
    typeof files === "string"
      ? []
      : [[`cronqueue${entry.slice(1)}`, [files.default.replace("./dist", "../../src").replace(/\.js$/, ".ts")]]],
  ),
)
await writeFile(
  join(folder, "tsconfig.json"),
  JSON.stringify({ extends: "../../tsconfig.json", compilerOptions: { paths }, include: ["."] }),
)
const compiled = spawnSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), "-p", folder], {
  stdio: "inherit",
})
if (compiled.status !== 0) process.exitCode = 1
