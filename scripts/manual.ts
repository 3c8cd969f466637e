import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"

const root = fileURLToPath(new URL("..", import.meta.url))

const inFolder = (folder: string) =>
  readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => `${folder}/${name}`)

/** The README and the manual, by their paths in the repository. */
export const pages = [
  "README.md",
  "CONTRIBUTING.md",
  "bench/README.md",
  "bench/chaos/README.md",
  ...inFolder("docs"),
  ...inFolder("examples"),
].map((path) => ({
  path,
  text: readFileSync(join(root, path), "utf8"),
}))

/** The fenced blocks in one language. `name` gives the page and the line, and suits a file's name. */
export const blocksIn = (language: string) =>
  pages.flatMap(({ path, text }) =>
    [...text.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(({ 1: code = "", index }) => ({
      page: path,
      name: `${path.replaceAll("/", "-")}-${text.slice(0, index).split("\n").length}`,
      code,
    })),
  )

/** A tutorial's block that begins with a file's name, in a comment, is a file for the reader to save. */
export const fileNameOf = (code: string) => /^(?:\/\/|#) ([\w.-]+\.\w+)\n/.exec(code)?.[1]

/** The tutorials' TypeScript files, in a folder for each page so that they can import each other. */
export const tutorialFiles = blocksIn("ts").flatMap(({ page, code }) => {
  const name = fileNameOf(code)
  return name !== undefined && page.startsWith("docs/tutorials/") ? { path: `${page}/${name}`, code } : []
})

/** The other TypeScript blocks that stand by themselves. One without imports is a fragment. */
export const examples = blocksIn("ts").filter(
  ({ page, code }) => /^import /m.test(code) && !page.startsWith("docs/tutorials/"),
)
