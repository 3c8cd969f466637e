import { built } from "../support/built.ts"
import type { Queue } from "./queue.ts"

/** The same engine through `cronqueue/async`, with Zod in place of Effect's Schema. */
export async function openCronqueueAsync(url: string): Promise<Queue> {
  const { z } = await import("zod")
  const { default: pg } = await import("pg")
  const { connect, job } = await built<typeof import("../../src/async/index.ts")>("async/index.js")

  const work = job("work", { payload: z.object({ n: z.number(), text: z.string().optional() }) })
  const queue = await connect({ databaseUrl: url })
  const pool = new pg.Pool({ connectionString: url, idleTimeoutMillis: 0 })

  return {
    enqueue: ({ payload, tenant }) => queue.enqueue(work, payload, { tenant }),
    enqueueMany: (jobs) => queue.enqueueMany(jobs.map(({ payload, tenant }) => work.request(payload, { tenant }))),
    work: (handler) => queue.work([work.handle(handler)]),
    isDrained: async () => (await pool.query("select from cronqueue.job order by id desc limit 1")).rowCount === 0,
  }
}
