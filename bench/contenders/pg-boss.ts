import { query } from "../support/database.ts"
import type { Payload, Queue } from "./queue.ts"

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
    // A worker runs its batch one job after another, so where jobs take time there is a worker for each slot.
    ...(slots ? { localConcurrency: slots, batchSize: 20 } : { localConcurrency: 2, batchSize: 5000 }),
  })
  return {
    enqueue: ({ payload }) => boss.send("work", payload),
    enqueueMany: (jobs) =>
      boss.insert(
        "work",
        jobs.map(({ payload }) => ({ data: payload })),
      ),
    work: (handler, { slots }) =>
      boss.work<Payload>("work", tuned ? tuning(slots) : {}, async (jobs) => {
        for (const job of jobs) await handler(job.data)
      }),
    isDrained: async () => (await query(url, "select from pgboss.job where state < 'completed' limit 1")).length === 0,
  }
}
