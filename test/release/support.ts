import { copyFile } from "node:fs/promises"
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
