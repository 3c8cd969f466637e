import { Effect } from "effect"
import { callWithEvents, Cronqueue, transaction } from "../../cronqueue.ts"
import { json, numbers } from "../../database/values.ts"

const expiry = { outcome: "expired", details: { reason: "It was due before today and had not started." } }

/** Ends up to `limit` jobs whose day is over. Gives them, and the schedules that can now start a waiting slot. */
export const expireJobs = Effect.fnUntraced(function* (limit: number) {
  const { sql } = yield* Cronqueue
  const overdue = sql`from cronqueue.job where expires_at <= cronqueue.now() and state <> 'running' order by expires_at`
  if ((yield* sql`select 1 ${overdue} limit 1`).length === 0) return { jobs: [], freedSchedules: [] }
  return yield* transaction(
    Effect.gen(function* () {
      const jobs = yield* sql<{ id: number; type: string }>`
        select id::float8, type ${overdue} limit ${limit} for update skip locked`
      const ids = numbers(jobs.map(({ id }) => id))
      const { freedSchedules } = yield* callWithEvents(sql`cronqueue.end_jobs(${ids}, ${json(expiry)})`)
      return { jobs, freedSchedules }
    }),
  )
})
