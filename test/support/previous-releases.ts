import { execFileSync, spawnSync } from "node:child_process"
import { mkdirSync, mkdtempSync } from "node:fs"
import { join } from "node:path"
import { root } from "../../scripts/bundle.ts"

/** The commit of each release. One is added once it exists, so the version being released is not here yet. */
const commits: Record<string, string> = { "0.1.0": "457eba4" }

/** The releases that have been made. A shallow clone or an archive lacks their code. */
export const previousReleases = Object.entries(commits).map(([version, commit]) => {
  const isHere = spawnSync("git", ["cat-file", "-e", commit], { cwd: root }).status === 0
  if (!isHere) console.warn(`Skipping what needs release ${version}: this copy lacks commit ${commit}.`)

  /** Gives a new folder with that release's `paths` in it. From there our packages are found. */
  const unpack = (...paths: Array<string>): string => {
    mkdirSync(join(root, "build"), { recursive: true })
    const folder = mkdtempSync(join(root, "build/previous-"))
    const archive = execFileSync("git", ["archive", commit, ...paths], { cwd: root, maxBuffer: 2 ** 26 })
    execFileSync("tar", ["-x", "-C", folder], { input: archive })
    return folder
  }
  return { version, isHere, unpack }
})

export type PreviousRelease = (typeof previousReleases)[number]
