import { Effect } from "effect"
import { JobNotFound } from "../../domain/errors.ts"
import type { JobDefinition } from "../../domain/job-definition.ts"
import { parseExact } from "../../domain/json/exact.ts"
import type { FinalOutcome, RunDetails } from "../../domain/outcome.ts"
import { Cronqueue } from "../cronqueue.ts"
import type { ParentEnd } from "../handler.ts"
import { resultOf } from "../queue/history/await.ts"

interface Parent {
  readonly id: number
  readonly type: string
  /** Null where history has nothing of it. */
  readonly state: FinalOutcome | null
  /** As JSON text. */
  readonly details: string | null
}

/** A parent may have been retried since the dependant was released, so this is its last end, and not its last run. */
const readParents = (id: number, type: string | null) =>
  Cronqueue.use(
    ({ sql }) => sql<Parent>`
      select parent_id::float8 as id, parent_type as type, last.outcome as state, (last.details - 'logs')::text as details
      from cronqueue.dependency d left join lateral (
        select outcome, details from cronqueue.history where id = d.parent_id and cronqueue.is_final(outcome)
        order by run desc limit 1) last on true
      where job_id = ${id}::bigint and parent_type = coalesce(${type}::text, parent_type) order by place`,
  )

const detailsOf = ({ details }: Parent, parse: (text: string) => unknown = JSON.parse) =>
  parse(details ?? "{}") as RunDetails

/** How the jobs in a job's `after` ended, in the order in which they were named. `reader` is that job's own type. */
export const parentEnds = (id: number, reader: JobDefinition) =>
  Effect.map(readParents(id, null), (parents) =>
    parents.map((parent): ParentEnd => {
      const { result = null, error } = detailsOf(parent, reader.options.exactNumbers ? parseExact : undefined)
      return { id: parent.id, type: parent.type, state: parent.state, result, error: error?.message ?? null }
    }),
  )

/** The decoded results of those of them that are of one type and succeeded. */
export const parentResults = Effect.fnUntraced(function* (id: number, type: JobDefinition) {
  const results: Array<unknown> = []
  for (const parent of yield* readParents(id, type.name)) {
    const { state } = parent
    if (state === null) return yield* new JobNotFound({ id: parent.id })
    if (state === "succeeded") results.push(yield* resultOf(type, parent.id, { state, details: detailsOf(parent) }))
  }
  return results
})
