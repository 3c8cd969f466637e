import { Duration, Effect } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { messageOf } from "../../../domain/failure.ts"
import { Cronqueue, transaction } from "../../cronqueue.ts"
import { troubleOf } from "../../database/errors.ts"
import { interval } from "../../database/values.ts"
import { ago } from "../../sweep.ts"

/** With fewer jobs than this in a partition's period, deleting rows is cheap enough, and no partition is made. */
const fewestIds = 50_000

/** The time that one partition should cover: a day at the default retention, and about thirty partitions at any. */
export const partitionPeriod = (retention: Duration.Duration): Duration.Duration =>
  Duration.max(Duration.divideUnsafe(retention, 30), Duration.minutes(10))

/** What this instance can do with partitions. Only the table's owner may change them. */
export const readPartitioning = Cronqueue.use(({ sql }) =>
  Effect.map(
    sql<{ mayChange: boolean; hasPartitions: boolean; lastId: number }>`
      select pg_has_role(relowner, 'usage') and has_schema_privilege(relowner, relnamespace, 'create') as "mayChange",
        exists (select from cronqueue.history_partitions()) as "hasPartitions",
        (select coalesce(max(id), 0)::float8 from cronqueue.history) as "lastId"
      from pg_class where oid = 'cronqueue.history'::regclass`,
    (rows) => rows[0]!,
  ),
)

type Change = "add" | "drop"

const postpone = (change: Change, wait: Duration.Input) =>
  Cronqueue.use(({ sql }) =>
    Effect.as(
      sql`insert into cronqueue.postponed_change (name, until) values (${change}, cronqueue.now() + ${interval(wait)})
        on conflict (name) do update set until = excluded.until`,
      undefined,
    ),
  )

/**
 * Runs a statement that is part of a change to the partitions, and gives its first row, or nothing if it gave up.
 *
 * A change locks all of history, and no job can finish while that lock is held or even asked for. So it gives up after
 * a moment behind a reader, or after a few seconds of its own work, and every instance then leaves it for a while.
 * It also gives up when the database refuses, as for a partition that someone's view depends on. Pruning goes on.
 */
const attempt = Effect.fnUntraced(function* <Row>(change: Change, statement: Statement.Statement<Row>) {
  const { sql } = yield* Cronqueue
  const postponed =
    yield* sql`select 1 from cronqueue.postponed_change where name = ${change} and until > cronqueue.now()`
  if (postponed.length > 0) return undefined
  const limits = sql`select set_config('lock_timeout', '250ms', true), set_config('statement_timeout', '3s', true)`
  const giveUp = (error: SqlError) =>
    Effect.logWarning(
      `Could not ${change} a partition of history: ${messageOf(error)}. Old runs are deleted row by row, and the next try is in an hour.`,
    ).pipe(Effect.andThen(postpone(change, "1 hour")))
  return yield* transaction(Effect.andThen(limits, statement)).pipe(
    Effect.map((rows) => rows[0]),
    Effect.catchReason("SqlError", "LockTimeoutError", () => postpone(change, "50 seconds")),
    Effect.catchIf((error) => troubleOf(error) !== "outage", giveUp),
  )
})

/**
 * Keeps a partition ready for the jobs to come. It is as wide as the ids that the last period really used, since the
 * rate of a short burst would give one that takes months to fill.
 */
export const addPartitionAhead = Effect.fnUntraced(function* (lastId: number) {
  const { sql, settings } = yield* Cronqueue
  if (lastId < fewestIds) return
  const [wanted] = yield* sql<{ width: number }>`
    select width::float8 from cronqueue.ids_used_since(${ago(partitionPeriod(settings.retention))}) width
    where width >= ${fewestIds}::bigint and cronqueue.needs_partition(width)`
  if (wanted !== undefined) yield* attempt("add", sql`select cronqueue.add_partition(${wanted.width}::bigint)::text`)
})

/** Drops the partitions that are past retention. The search is apart from the drop, so that it needs no lock. */
export const dropExpiredPartitions = Effect.gen(function* () {
  const { sql, settings } = yield* Cronqueue
  const before = ago(settings.retention)
  const search = sql<{
    name: string
  }>`select name from cronqueue.expired_partition(${before}) name where name is not null`
  while (true) {
    const expired = yield* attempt("drop", search)
    if (expired === undefined) return
    yield* attempt("drop", sql`select cronqueue.drop_partition(${expired.name}, ${before})::text`)
  }
})
