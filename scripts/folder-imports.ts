import { readdirSync, readFileSync } from "node:fs"
import { dirname, join, relative } from "node:path"

/** An import that leaves its folder. Paths are relative to the project. */
export interface FolderImport {
  readonly file: string
  readonly line: number
  readonly target: string
}

/** Two folders that import each other, and the imports in each direction. */
export interface MutualImports {
  readonly folders: readonly [string, string]
  readonly forth: ReadonlyArray<FolderImport>
  readonly back: ReadonlyArray<FolderImport>
}

// This reads the text, because a compiler drops type-only imports, and they tie folders together like any other.
const relativeImport = /\b(?:from|import)\s*\(?\s*["'](\.\.?\/[^"']+)["']/g
const commentLine = /^[ \t]*(?:\/\/|\/\*|\*).*$/gm

const importsOf = (project: string, file: string): Array<FolderImport> => {
  const code = readFileSync(join(project, file), "utf8").replaceAll(commentLine, "")
  return [...code.matchAll(relativeImport)]
    .map(({ 1: path = "", index }) => ({
      file,
      line: code.slice(0, index).split("\n").length,
      target: relative(project, join(project, dirname(file), path)),
    }))
    .filter(({ target }) => dirname(target) !== dirname(file))
}

/** Finds the folders in a project's `src/` that import each other. A folder and its child count as two. */
export const findMutualImports = (project: string): Array<MutualImports> => {
  const imports = readdirSync(join(project, "src"), { recursive: true, encoding: "utf8" })
    .filter((file) => /\.tsx?$/.test(file))
    .toSorted()
    .flatMap((file) => importsOf(project, join("src", file)))
  const folders = [...new Set<string>(imports.map(({ file }) => dirname(file)))].toSorted()

  return folders.flatMap((first, index) => {
    const outOfFirst = imports.filter(({ file }) => dirname(file) === first)
    const intoFirst = imports.filter(({ target }) => dirname(target) === first)
    return folders.slice(index + 1).flatMap((second) => {
      const forth = outOfFirst.filter(({ target }) => dirname(target) === second)
      const back = intoFirst.filter(({ file }) => dirname(file) === second)
      return forth.length > 0 && back.length > 0 ? [{ folders: [first, second] as const, forth, back }] : []
    })
  })
}
