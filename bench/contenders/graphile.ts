import { query } from "../support/database.ts"
import type { Payload, Queue } from "./queue.ts"

export async function openGraphile(url: string, tuned: boolean): Promise<Queue> {
  const { Logger, makeWorkerUtils, run } = await import("graphile-worker")
  const tuning = {
    concurrentJobs: 24,
    maxPoolSize: 25,
    localQueue: { size: 10_000 },
    completeJobBatchDelay: 0,
    failJobBatchDelay: 0,
  }
  const worker = { connectionString: url, logger: new Logger(() => () => {}), ...(tuned ? tuning : {}) }
  const utils = await makeWorkerUtils({ preset: { worker } })
  await utils.migrate()
  return {
    enqueue: ({ payload }) => utils.addJob("work", payload),
    enqueueMany: (jobs) => utils.addJobs(jobs.map(({ payload }) => ({ identifier: "work", payload }))),
    // Where jobs take time, it gets the local queue that its own documentation recommends.
    work: (handler, { slots }) =>
      run({
        preset: { worker: { ...worker, ...(slots ? { concurrentJobs: slots, localQueue: { size: 500 } } : {}) } },
        taskList: { work: (payload) => handler(payload as Payload) },
        parsedCronItems: [],
        noHandleSignals: true,
      }),
    isDrained: async () => (await query(url, "select from graphile_worker._private_jobs limit 1")).length === 0,
  }
}
