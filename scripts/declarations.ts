import { execFile } from "node:child_process"
import { copyFile, mkdir, rm, writeFile } from "node:fs/promises"
import { join } from "node:path"
import { promisify } from "node:util"
import { root } from "./bundle.ts"

/** Runs the TypeScript compiler, and fails with its complaints. */
export const tsc = (...args: Array<string>): Promise<unknown> =>
  promisify(execFile)(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), ...args], { cwd: root }).catch(
    (error: { stdout: string; stderr: string }) => Promise.reject(new Error(`\n${error.stdout}${error.stderr}`)),
  )

/** Makes `project` a new, empty project that has the package's types installed, and gives the package's folder. */
export const installDeclarations = async (project: string): Promise<string> => {
  const installed = join(project, "node_modules/cronqueue")
  await rm(project, { recursive: true, force: true })
  await mkdir(installed, { recursive: true })
  await writeFile(join(project, "package.json"), JSON.stringify({ type: "module" }))
  await copyFile(join(root, "package.json"), join(installed, "package.json"))
  await tsc("--project", "tsconfig.build.json", "--emitDeclarationOnly", "--outDir", join(installed, "dist"))
  return installed
}
