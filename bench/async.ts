import { execFile } from "node:child_process"
import { pathToFileURL } from "node:url"
import { promisify } from "node:util"
import { loadAndDrain } from "./queue/drive.ts"
import type { Scenario } from "./scenario.ts"
import { builtFile } from "./support/built.ts"

const drain: Scenario = {
  name: "async-drain",
  title: "The drain through cronqueue/async",
  method: "100,000 empty jobs are enqueued 5,000 a call, then drained by one process, through each of the two APIs.",
  contenders: ["cronqueue", "cronqueue-async"],
  rounds: 7,
  optional: true,
  async measure(trial) {
    const { enqueued, figures } = await loadAndDrain(trial, await trial.database(), { jobs: trial.size(100_000) })
    return { ...enqueued, ...figures }
  },
}

/** How long a statement takes in a new process. */
const timeOf = async (statement: string, env: Record<string, string>) => {
  const script = `const start = performance.now(); ${statement}; console.log(performance.now() - start); process.exit()`
  const options = { cwd: import.meta.dirname, env }
  return Number(
    (await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", script], options)).stdout,
  )
}

const imports: Scenario = {
  name: "async-import",
  title: "Importing cronqueue/async",
  method:
    "Each in a new process. `cronqueue/async` loads Effect and the engine at `connect`, so the last figure includes " +
    "that, and opening a PostgreSQL database that has been migrated.",
  rounds: 5,
  optional: true,
  async measure(trial) {
    const env = { DATABASE_URL: await trial.database() }
    const importing = (entry: string) => `await import(${JSON.stringify(pathToFileURL(builtFile(entry)).href)})`
    const connecting = `await (${importing("async/index.js")}).connect()`
    await timeOf(connecting, env)
    return {
      "effect alone (ms)": await timeOf('await import("effect")', env),
      "cronqueue (ms)": await timeOf(importing("index.js"), env),
      "cronqueue/async (ms)": await timeOf(importing("async/index.js"), env),
      "cronqueue/async and connect (ms)": await timeOf(connecting, env),
    }
  },
}

export const withoutEffect: readonly Scenario[] = [drain, imports]
