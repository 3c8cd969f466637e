import { cp, mkdtemp, rm, symlink } from "node:fs/promises"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { onTestFinished } from "vitest"
import { root } from "../../scripts/bundle.ts"
import { binaryPath, makeProject } from "../support/binary.ts"
import { built } from "./browser.ts"

/** The package as it is installed, with this run's binary and dashboard, and an empty folder in which to run it. */
export async function install(variables: Readonly<Record<string, string>>) {
  const home = await mkdtemp(join(tmpdir(), "cronqueue-installed-"))
  // A copy, because Node follows a link to the binary and would then find the repository's own dashboard.
  await cp(dirname(await binaryPath()), join(home, "dist/bin"), { recursive: true })
  await symlink(built, join(home, "dist/dashboard"))
  for (const path of ["package.json", "node_modules", "dist/embedded.tar.gz"]) {
    await symlink(join(root, path), join(home, path))
  }
  const project = await makeProject({}, variables, [process.execPath, join(home, "dist/bin/cronqueue.js")])
  onTestFinished(() => project.remove().then(() => rm(home, { recursive: true })))
  return project
}
