import { execFile } from "node:child_process"
import { existsSync } from "node:fs"
import { mkdtemp, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { executablePath } from "../scripts/bundle.ts"
import { binaryPath } from "../test/support/binary.ts"
import type { Scenario, Trial } from "./scenario.ts"

const method =
  "From the start of a process to its exit, less the same for Node with an empty script. Each command has run once " +
  "before. The pass is on PostgreSQL, with nothing due."

const timeCommands = async (trial: Trial, program: string, ...before: Array<string>) => {
  const cwd = await mkdtemp(join(tmpdir(), "cronqueue-bench-"))
  trial.defer(() => rm(cwd, { recursive: true }))
  const env = { DATABASE_URL: await trial.database() }
  const time = async (file: string, args: ReadonlyArray<string>) => {
    const run = () => promisify(execFile)(file, args, { cwd, env })
    await run()
    const startedAt = performance.now()
    await run()
    return performance.now() - startedAt
  }
  const bare = await time(process.execPath, ["--eval", ""])
  const overBare = async (...args: Array<string>) => (await time(program, [...before, ...args])) - bare
  return {
    "--help (ms)": await overBare("--help"),
    "next (ms)": await overBare("next", "0 3 * * *"),
    "tick (ms)": await overBare("tick"),
  }
}

export const startUp: Scenario = {
  name: "start-up",
  title: "Start-up of the binary",
  method,
  optional: true,
  measure: async (trial) => timeCommands(trial, process.execPath, await binaryPath()),
}

export const executableStartUp: Scenario = {
  name: "executable",
  title: "Start-up of the single executable",
  method,
  optional: true,
  measure(trial) {
    if (!existsSync(executablePath)) throw new Error("There is no executable yet. Run `npm run build:binary`.")
    return timeCommands(trial, executablePath)
  },
}
