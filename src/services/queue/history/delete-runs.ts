import { type Duration, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../../cronqueue.ts"
import { numbers } from "../../database/values.ts"
import { ago, bite } from "../../sweep.ts"

/** Which finished runs to delete ahead of the retention period. */
export type RunSelection =
  | { readonly scheduleIds: ReadonlyArray<number> }
  | { readonly type: string; readonly olderThan: Duration.Input }

const deleteOfSchedules = (ids: ReadonlyArray<number>) =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(sql`
      with gone as (delete from cronqueue.history where schedule_id = any(${numbers(ids)}) returning id)
      select cronqueue.release_payloads(array(select id from gone))::text`),
  )

/** A bite at a time, since a type can have millions of runs. */
const deleteOfType = Effect.fnUntraced(function* (type: string, olderThan: Duration.Input) {
  const { sql } = yield* Cronqueue
  let afterId = 0
  while (true) {
    const [next] = yield* sql<{ lastId: number; isFull: boolean }>`
      select coalesce(max(id), 0)::float8 as "lastId", count(*) = ${bite} as "isFull" from (
        select id from cronqueue.history where (type, id) > (${type}, ${afterId}::bigint) and type <= ${type}
        order by type, id limit ${bite}) bite`
    const { lastId, isFull } = next!
    yield* sql`
      with gone as (
        delete from cronqueue.history
        where type = ${type} and id > ${afterId}::bigint and id <= ${lastId}::bigint and (finished_at < ${ago(olderThan)}) is true
        returning id)
      select cronqueue.release_payloads(array(select id from gone))::text`
    if (!isFull) return
    afterId = lastId
  }
})

/** Deletes runs from history, with their logs. */
export const deleteRuns = (which: RunSelection): Effect.Effect<void, SqlError, Cronqueue> =>
  "scheduleIds" in which ? deleteOfSchedules(which.scheduleIds) : deleteOfType(which.type, which.olderThan)
