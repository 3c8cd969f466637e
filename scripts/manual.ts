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

/** The TypeScript blocks that stand by themselves. One without imports is a fragment. */
export const examples = blocksIn("ts").filter(({ code }) => /^import /m.test(code))
