// Fails where two folders in src/ import each other. `npm run lint` runs it, from the project's root.
import { findMutualImports, type MutualImports } from "./folder-imports.ts"

const remedy =
  "Decide which folder builds on the other, and remove the imports that go the other way: " +
  "move what both need into the lower folder, or into a third that imports neither."

const describe = ({ folders, forth, back }: MutualImports) =>
  [
    `${folders.join(" and ")} import each other:`,
    ...[...forth, ...back].map(({ file, line, target }) => `  ${file}:${line} imports ${target}`),
  ].join("\n")

const pairs = findMutualImports(process.cwd())
if (pairs.length > 0) {
  console.error([...pairs.map(describe), remedy].join("\n\n"))
  process.exitCode = 1
}
