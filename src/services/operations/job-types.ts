import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { jobsWithIds } from "./job-list.ts"
import type { JobTypeInfo } from "./views/jobs.ts"

/** The types that this instance or any other has declared. */
export const listJobTypes = Effect.gen(function* () {
  const { sql, registry } = yield* Cronqueue
  const published = yield* sql<JobTypeInfo>`select name, title, retry_by_hand as "retryByHand" from cronqueue.job_type`
  const known = new Map(published.map((type) => [type.name, type]))
  for (const [name, { options }] of registry.types) {
    if (!known.has(name))
      known.set(name, { name, title: options.title ?? null, retryByHand: options.retryByHand ?? true })
  }
  return [...known.keys()].toSorted().map((name) => known.get(name)!)
})

/** Those of these jobs whose type lets people retry them. */
export const retryableByHand = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const { sql } = yield* Cronqueue
  const rows = yield* sql<{ id: number }>`
    select id::float8 from ${jobsWithIds(sql, ids)}
    where type not in (select name from cronqueue.job_type where not retry_by_hand)`
  return rows.map(({ id }) => id)
})
