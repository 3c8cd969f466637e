import { execFile } from "node:child_process"
import { mkdtemp, rm } from "node:fs/promises"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { binaryPath } from "../test/support/binary.ts"
import type { Scenario } from "./scenario.ts"

export const startUp: Scenario = {
  name: "start-up",
  title: "Start-up of the binary",
  method:
    "From the start of a process to its exit, less the same for Node with an empty script. Each command has run once " +
    "before. The pass is on PostgreSQL, with nothing due.",
  async measure(trial) {
    const binary = await binaryPath()
    const cwd = await mkdtemp(join(tmpdir(), "cronqueue-bench-"))
    trial.defer(() => rm(cwd, { recursive: true }))
    const env = { DATABASE_URL: await trial.database() }
    const time = async (...args: Array<string>) => {
      const run = () => promisify(execFile)(process.execPath, args, { cwd, env })
      await run()
      const startedAt = performance.now()
      await run()
      return performance.now() - startedAt
    }
    const bare = await time("--eval", "")
    return {
      "--help (ms)": (await time(binary, "--help")) - bare,
      "next (ms)": (await time(binary, "next", "0 3 * * *")) - bare,
      "tick (ms)": (await time(binary, "tick")) - bare,
    }
  },
}
