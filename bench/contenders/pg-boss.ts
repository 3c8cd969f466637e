import { runInParallel } from "./in-parallel.ts"
import { type Payload, type Queue, usualSlots } from "./queue.ts"

const workersForQuickJobs = 2

export async function openPgBoss(url: string, tuned: boolean): Promise<Queue> {
  const { PgBoss } = await import("pg-boss")
  // Heartbeats, and a monitor that looks often, are its quickest way to recover a dead worker's jobs.
  const instance = { max: 25, useListenNotify: true, superviseIntervalSeconds: 5, monitorIntervalSeconds: 5 }
  const boss = new PgBoss({ connectionString: url, ...(tuned ? instance : {}) })
  boss.on("error", (error) => console.error(error))
  await boss.start()
  await boss.createQueue("work", tuned ? { notify: true, partition: true, heartbeatSeconds: 10 } : {})

  const tuning = (slots?: number) => ({
    burstWhenBatchFull: true,
    pollingIntervalSeconds: 0.5,
    notifyPollingIntervalSeconds: 0.5,
    // A batch ends with its slowest job, so where jobs take time there is a worker with a small batch for each slot.
    ...(slots
      ? { localConcurrency: slots, batchSize: 20 }
      : { localConcurrency: workersForQuickJobs, batchSize: 5000 }),
  })
  return {
    enqueue: ({ payload }) => boss.send("work", payload),
    enqueueMany: (jobs) =>
      boss.insert(
        "work",
        jobs.map(({ payload }) => ({ data: payload })),
      ),
    work: (handler, { slots }) =>
      boss.work<Payload>("work", tuned ? tuning(slots) : {}, (jobs) =>
        runInParallel(
          jobs.map((job) => job.data),
          slots ? 1 : usualSlots / workersForQuickJobs,
          handler,
        ),
      ),
    isDrained: async () => {
      const unfinished = "select from pgboss.job where name = 'work' and state < 'completed' limit 1"
      return (await boss.getDb().executeSql(unfinished)).rows.length === 0
    },
  }
}
