import { Effect } from "effect"
import { callWithEvents, Cronqueue } from "../../cronqueue.ts"
import { json, numbers } from "../../database/values.ts"
import { describeEnding, type Ending, needsDescribing } from "./ending.ts"

const longestAgoMs = 2 ** 31 - 1

/** Times are sent as so long before now, because only the database's clock counts. */
const ago = (time: number, now: number) => Math.min(longestAgoMs, Math.round(now - time))

/** Endings as lists in the order of their ids. See `cronqueue.endings` in ending.sql. */
const columnsOf = (endings: ReadonlyArray<Ending>, now: number, zone: string) => {
  const [ids, runs, started, ended] = [Array<number>(), Array<number>(), Array<number>(), Array<number>()]
  const described: Record<number, unknown> = {}
  for (const ending of endings.toSorted((a, b) => a.job.id - b.job.id)) {
    const { job } = ending
    ids.push(job.id)
    runs.push(job.run)
    started.push(ago(ending.startedAt, now))
    ended.push(ago(ending.endedAt, now))
    if (needsDescribing(ending)) described[job.id] = describeEnding(ending, zone)
  }
  return { ids, runs, started, ended, described }
}

/**
 * Stores one worker's endings, no two of the same job, with all that they cause. See finish.sql.
 * Gives those that were accepted, and the schedules that can now start a waiting slot.
 *
 * It is no generator, because V8 sometimes keeps whatever generators have yielded until its next full garbage
 * collection, and these statements are large.
 */
export const storeEndings = (endings: ReadonlyArray<Ending>, now: number, lockWaitMs?: number) =>
  Cronqueue.use(({ sql, settings }) => {
    const { ids, runs, started, ended, described } = columnsOf(endings, now, settings.zone)
    const limitedIds = endings.filter(({ job }) => job.limited).map(({ job }) => job.id)
    const call = sql`
      cronqueue.store_outcomes(${endings[0]!.job.workerId}::int, ${numbers(ids)}, ${numbers(runs, "int")},
        ${numbers(started, "int")}, ${numbers(ended, "int")}, ${json(described)}, ${numbers(limitedIds)}, ${lockWaitMs ?? null}::int)`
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
