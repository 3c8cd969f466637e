import { Effect } from "effect"
import { callWithEvents, Cronqueue } from "../../cronqueue.ts"
import { json, numbers } from "../../database/values.ts"
import { describeEnding, type Ending, needsDescribing } from "./ending.ts"

const longestAgoMs = 2 ** 31 - 1

/** Times are sent as so long before now, because only the database's clock counts. */
const ago = (time: number, now: number) => Math.min(longestAgoMs, Math.round(now - time))

/**
 * Stores one worker's endings, no two of the same job, with all that they cause. See finish.sql.
 * Gives those that were accepted, and the schedules that can now start a waiting slot.
 *
 * It is no generator, because V8 sometimes keeps whatever generators have yielded until its next full garbage
 * collection, and these statements are large.
 */
export const storeEndings = (endings: ReadonlyArray<Ending>, now: number, lockWaitMs?: number) =>
  Cronqueue.use(({ sql, settings }) => {
    const byId = endings.toSorted((a, b) => a.job.id - b.job.id)
    const described = Object.fromEntries(
      byId.filter(needsDescribing).map((ending) => [ending.job.id, describeEnding(ending, settings.zone)]),
    )
    const ints = (of: (ending: Ending) => number) => numbers(byId.map(of), "int")
    const limitedIds = endings.filter(({ job }) => job.limited).map(({ job }) => job.id)
    const call = sql`
      cronqueue.store_outcomes(${byId[0]!.job.workerId}::int, ${numbers(byId.map(({ job }) => job.id))},
        ${ints(({ job }) => job.run)}, ${ints(({ startedAt }) => ago(startedAt, now))},
        ${ints(({ endedAt }) => ago(endedAt, now))}, ${json(described)}, ${numbers(limitedIds)}, ${lockWaitMs ?? null}::int)`
    return Effect.map(callWithEvents<Array<number>>(call), ({ result, freedSchedules }) => {
      const refused = new Set(result)
      return {
        accepted: refused.size === 0 ? endings : endings.filter(({ job }) => !refused.has(job.id)),
        freedSchedules,
      }
    })
  })

/** Keeps an ending that cannot be stored in its job's own row, with the cause. See set-aside.sql. */
export const setAside = Effect.fnUntraced(function* (ending: Ending, now: number, cause: string) {
  const { sql, settings } = yield* Cronqueue
  const { job, startedAt, endedAt } = ending
  yield* sql`
    select cronqueue.set_aside(${job.workerId}::int, ${job.id}::bigint, ${job.run}::int, ${ago(startedAt, now)}::int,
      ${ago(endedAt, now)}::int, ${json(needsDescribing(ending) ? describeEnding(ending, settings.zone) : {})}, ${json(cause)} #>> '{}')::text`
})

/** Tries again to store outcomes that were set aside, and gives how many it could. */
export const storeSetAside = Cronqueue.use(({ sql }) =>
  Effect.map(callWithEvents<number>(sql`cronqueue.store_set_aside()`), ({ result }) => result),
)
