import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { JobNotFound } from "../../domain/errors.ts"
import { Cronqueue } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import * as Rights from "../rights.ts"
import { jobsWithIds } from "./job-list.ts"
import type { JobGraph, LinkedJob } from "./views/order.ts"

const jobsShown = 100

/** The jobs with these ids, oldest first. Those that have been pruned, or that the caller may not see, are left out. */
export const linkedJobs = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const { sql } = yield* Cronqueue
  return yield* sql<LinkedJob>`
    select id::float8, type, state from ${jobsWithIds(sql, ids)} where ${yield* Rights.filter("tenant")} order by job.id`
})

/** The jobs that `after` links a job with, directly or through others. In a large graph, the nearest hundred. */
export const getGraph = Effect.fnUntraced(function* (
  id: number,
): Effect.fn.Return<JobGraph, JobNotFound | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  if (!Number.isSafeInteger(id)) return yield* new JobNotFound({ id })
  // A recursive query goes breadth first, and does no more work than the limit asks for.
  const nearest = yield* sql<{ id: number }>`
    with recursive linked(id) as (
      select ${id}::bigint
      union
      select next.id from linked, lateral (
        (select parent_id as id from cronqueue.dependency where job_id = linked.id order by parent_id limit ${jobsShown})
        union all
        (select job_id from cronqueue.dependency where is_open and parent_id = linked.id order by job_id limit ${jobsShown})
        union all
        (select job_id from cronqueue.dependency where not is_open and parent_id = linked.id order by job_id limit ${jobsShown})
      ) next)
    select id::float8 from linked limit ${jobsShown + 1}`
  const jobs = yield* linkedJobs(nearest.slice(0, jobsShown).map((row) => row.id))
  if (!jobs.some((job) => job.id === id)) return yield* new JobNotFound({ id })

  const ids = numbers(jobs.map((job) => job.id))
  const links = yield* sql<{ id: number; parent: number }>`
    select job_id::float8 as id, parent_id::float8 as parent from cronqueue.dependency
    where job_id = any(${ids}) and (parent_id = any(${ids})) is true order by job_id, place`
  const parentsOf = (job: LinkedJob) => links.filter((link) => link.id === job.id).map((link) => link.parent)
  return { jobs: jobs.map((job) => ({ ...job, after: parentsOf(job) })), cut: nearest.length > jobsShown }
})
