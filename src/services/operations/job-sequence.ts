import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { JobNotFound } from "../../domain/errors.ts"
import { callWithEvents, Cronqueue, transaction } from "../cronqueue.ts"
import * as Rights from "../rights.ts"
import { linkedJobs } from "./job-graph.ts"
import { jobsWithIds } from "./job-list.ts"
import type { JobSequence } from "./views/order.ts"

const mostCounted = 10_000
const shownAtFront = 3
const shownBeside = 2

const findJob = Effect.fnUntraced(function* (id: number) {
  const { sql } = yield* Cronqueue
  const [job] = Number.isSafeInteger(id)
    ? yield* sql<{ tenant: string; name: string | null; state: string }>`
        select tenant, meta ->> 'sequence' as name, state from ${jobsWithIds(sql, [id])}
        where ${yield* Rights.filter("tenant")}`
    : []
  return job ?? (yield* new JobNotFound({ id }))
})

/** A job's sequence and its place in it, or null for a job that is in none. */
export const getSequence = Effect.fnUntraced(function* (
  id: number,
): Effect.fn.Return<JobSequence | null, JobNotFound | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const { tenant, name, state } = yield* findJob(id)
  if (name === null) return null

  const inSequence = sql`tenant = ${tenant} and sequence = ${name}`
  const line = yield* sql<{ id: number; halts: boolean }>`
    select job_id::float8 as id, cronqueue.halts_sequence(job_id) as halts from cronqueue.sequence_turn
    where ${inSequence} and cronqueue.keeps_turn(job_id)
    union all
    (select id::float8, false from cronqueue.blocked_in_sequence b where ${inSequence} order by b.id limit ${mostCounted})`
  const ids = line.map((job) => job.id)
  const cut = ids.length >= mostCounted
  if (cut && state === "blocked" && !ids.includes(id)) ids.push(id)

  const own = ids.indexOf(id)
  const shown = ids.filter((_, index) => index < shownAtFront || (own >= 0 && Math.abs(index - own) <= shownBeside))
  const jobs = (yield* linkedJobs(shown)).map((job) => ({ ...job, place: ids.indexOf(job.id) + 1 }))
  return {
    name,
    tenant: tenant || null,
    place: own < 0 ? null : own + 1,
    length: ids.length,
    cut,
    haltedBy: line[0]?.halts ? line[0].id : null,
    jobs: jobs.toSorted((a, b) => a.place - b.place),
  }
})

/** Lets the halted sequence of this job go on without the job that failed. Gives whether it was halted. */
export const resumeSequence = Effect.fnUntraced(function* (
  id: number,
): Effect.fn.Return<boolean, JobNotFound | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const { tenant, name } = yield* findJob(id)
  if (name === null) return false
  return (yield* transaction(callWithEvents<boolean>(sql`cronqueue.resume_sequence(${tenant}, ${name})`))).result
})
