import type { JobPolicy } from "../../src/index.ts"
import { stopQueue } from "../queue/drive.ts"
import type { Trial } from "../scenario.ts"
import { type Child, startChild } from "../support/child.ts"
import type { EngineMethods } from "./engine-process.ts"

export type EngineProcess = Child<EngineMethods>

/** A process with its modules loaded, which has not touched a database yet. */
export async function startProcess(trial: Trial): Promise<EngineProcess> {
  const child = startChild<EngineMethods>(new URL("engine-process.ts", import.meta.url))
  trial.defer(() => stopQueue(child))
  await child.call.ready()
  return child
}

/** Two processes on a migrated database. The worker has not started to work. */
export async function startClientAndWorker(trial: Trial, url: string, policy?: JobPolicy) {
  const [client, worker] = await Promise.all([startProcess(trial), startProcess(trial)])
  await client.call.open(url, policy)
  await worker.call.open(url, policy)
  return { client, worker }
}

/** Throws if a job ran twice. Gives the number of jobs of each type that ran. */
export async function countRuns(worker: EngineProcess) {
  const runs = await worker.call.runs()
  for (const [type, numbers] of Object.entries(runs)) {
    if (new Set(numbers).size < numbers.length) throw new Error(`A ${type} job ran twice.`)
  }
  return { probe: runs.probe.length, stuck: runs.stuck.length }
}
