import { execFileSync, spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync } from "node:fs"
import { join } from "node:path"
import { root } from "../../scripts/bundle.ts"

/** The commit of the latest release. */
const commit = "457eba4"

export const hasRelease = spawnSync("git", ["cat-file", "-e", commit], { cwd: root }).status === 0
if (!hasRelease) console.warn(`Skipping what needs the previous release: this copy lacks commit ${commit}.`)

/** Gives a new folder with that release's `path` in it. From there our packages are found, and `cronqueue` is dist/. */
export const unpackFromRelease = (path: string): string => {
  mkdirSync(join(root, "build"), { recursive: true })
  const folder = mkdtempSync(join(root, "build/previous-"))
  const archive = execFileSync("git", ["archive", commit, path], { cwd: root, maxBuffer: 2 ** 26 })
  execFileSync("tar", ["-x", "-C", folder], { input: archive })
  return folder
}
