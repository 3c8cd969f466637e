import { type Payload, type Queue, usualSlots } from "./queue.ts"

/** The smaller is what its own documentation recommends. The larger drains a deep backlog of quick jobs faster. */
const localQueueSizes = { usual: 500, deep: 10_000 }

export async function openGraphile(url: string, settings: "defaults" | "tuned" | "deep"): Promise<Queue> {
  const { Logger, makeWorkerUtils, run } = await import("graphile-worker")
  const tuned = settings !== "defaults"
  const worker = {
    connectionString: url,
    logger: new Logger(() => () => {}),
    ...(tuned ? { maxPoolSize: 25, completeJobBatchDelay: 0, failJobBatchDelay: 0 } : {}),
  }
  const utils = await makeWorkerUtils({ preset: { worker } })
  await utils.migrate()
  return {
    enqueue: ({ payload }) => utils.addJob("work", payload),
    enqueueMany: (jobs) => utils.addJobs(jobs.map(({ payload }) => ({ identifier: "work", payload }))),
    work: (handler, { slots = usualSlots, deepBacklog }) => {
      const size = deepBacklog || settings === "deep" ? localQueueSizes.deep : localQueueSizes.usual
      return run({
        preset: { worker: { ...worker, ...(tuned ? { concurrentJobs: slots, localQueue: { size } } : {}) } },
        taskList: { work: (payload) => handler(payload as Payload) },
        parsedCronItems: [],
        noHandleSignals: true,
      })
    },
    isDrained: async () => {
      const newest = "select from graphile_worker._private_jobs order by id desc limit 1"
      return (await utils.withPgClient((client) => client.query(newest))).rows.length === 0
    },
  }
}
