import { spawnSync } from "node:child_process"
import { copyFile, readFile } from "node:fs/promises"
import { join } from "node:path"
import { executablePath } from "../../scripts/bundle.ts"
import { makeProject } from "../support/binary.ts"

/** A folder with a copy of the executable in it, and no Node on the PATH. `launcher` is a command to run it under. */
export const withExecutable = async (
  files: Parameters<typeof makeProject>[0] = {},
  variables: Record<string, string> = {},
  ...launcher: [] | [string, ...Array<string>]
) => {
  const project = await makeProject(files, { PATH: "/nowhere", ...variables }, [...launcher, "./cronqueue"])
  await copyFile(executablePath, join(project.folder, "cronqueue"))
  return project
}

export const patiently = { timeout: 60_000, interval: 200 }

export const asProcessOne = ["/usr/bin/unshare", "--pid", "--fork", "--kill-child"] as const
export const mayBeProcessOne = spawnSync(asProcessOne[0], [...asProcessOne.slice(1), "true"]).status === 0
if (!mayBeProcessOne) console.warn("Skipping the checks as process 1: this user may not make a process namespace.")

export const childrenOf = async (pid: number | undefined) =>
  (await readFile(`/proc/${pid}/task/${pid}/children`, "utf8")).match(/\d+/g)?.map(Number) ?? []
