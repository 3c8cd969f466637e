// Compares the public surface with its report in surface/. With --update, rewrites the report.
import { spawnSync } from "node:child_process"
import { writeFile } from "node:fs/promises"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { root } from "../bundle.ts"
import { installDeclarations } from "../declarations.ts"
import { describeCommands } from "./commands.ts"
import { describeExports } from "./exports.ts"
import { describeRoutes } from "./routes.ts"
import { describeSettings } from "./settings.ts"

const { values } = parseArgs({ options: { update: { type: "boolean" } } })
const scratch = join(root, "build/surface")
const exported = await describeExports(await installDeclarations(scratch))
const reports = {
  "exports.txt": exported.lines,
  "commands.txt": await describeCommands(),
  "routes.txt": await describeRoutes(),
  "settings.txt": await describeSettings(),
}

for (const [name, lines] of Object.entries(reports)) {
  const [report, current] = [join(root, "surface", name), join(scratch, name)]
  await writeFile(values.update ? report : current, `${lines.join("\n").trim()}\n`)
  if (values.update) continue
  if (spawnSync("git", ["--no-pager", "diff", "--no-index", report, current], { stdio: "inherit" }).status === 0)
    continue
  console.error(`surface/${name} is out of date. If the change above breaks no user, run: npm run surface`)
  process.exitCode = 1
}
for (const fault of exported.faults) {
  console.error(fault)
  process.exitCode = 1
}
