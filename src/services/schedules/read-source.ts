import { type Cause, Duration, Effect, Predicate } from "effect"
import { messageOfCause } from "../../domain/failure.ts"
import { limits } from "../../domain/limits.ts"
import { SourceFailed } from "../../domain/schedules/errors.ts"
import { cut } from "../../domain/text.ts"
import { Cronqueue } from "../cronqueue.ts"
import { interval, json } from "../database/values.ts"
import * as Rights from "../rights.ts"
import { reconcile, reconcileCalendar, type SyncReport } from "./reconcile.ts"
import type { RegisteredSource } from "./registered-source.ts"

/** Takes this period's read of a source, and gives its number. Undefined where another instance has it. */
const beginRead = Effect.fnUntraced(function* ({ name, revision, everyMs }: RegisteredSource, regardless: boolean) {
  const { sql } = yield* Cronqueue
  const [begun] = yield* sql<{ read: number }>`
    insert into cronqueue.source as s (name, revision, reads_begun, begun_at)
    values (${name}, ${revision}, 1, cronqueue.now())
    on conflict (name, revision) do update set reads_begun = s.reads_begun + 1, begun_at = cronqueue.now()
    where ${regardless} or s.begun_at is null
      or s.begun_at not between cronqueue.now() - ${interval(everyMs)} and cronqueue.now() + ${interval(everyMs)}
      or s.begun_at < (select max(changed_at) from cronqueue.switch)
    returning reads_begun::float8 as read`
  return begun?.read
})

export const listRows = ({ list, timeout }: RegisteredSource) =>
  list.pipe(
    Effect.timeoutOrElse({
      duration: timeout,
      orElse: () => Effect.fail(`It gave no answer within ${Duration.format(timeout)}.`),
    }),
    Effect.filterOrFail(
      (rows) => typeof rows === "object" && Predicate.isIterable(rows),
      () => "It gave something that is not a list of entries.",
    ),
  )

/**
 * Reads a source and applies its list, unless another instance has done so in this period.
 * A failure is stored for status, and changes no schedule.
 */
export const readSource = Effect.fnUntraced(function* (source: RegisteredSource, regardless: boolean) {
  const { sql } = yield* Cronqueue
  const read = yield* beginRead(source, regardless)
  if (read === undefined) return undefined
  const recordFailure = Effect.fnUntraced(function* (cause: Cause.Cause<unknown>) {
    const reason = cut(messageOfCause(cause), limits.lineLength)
    yield* sql`
      update cronqueue.source
      set read_at = cronqueue.now(), error = ${json(reason)} #>> '{}', failing_since = coalesce(failing_since, cronqueue.now())
      where name = ${source.name} and revision = ${source.revision} and read_applied < ${read}`
    return yield* new SourceFailed({ source: source.name, reason })
  })
  return yield* listRows(source).pipe(
    Effect.flatMap((rows): Effect.Effect<SyncReport, unknown, Cronqueue> =>
      source.calendar ? reconcileCalendar(source, source.calendar, read, [...rows]) : reconcile(source, read, rows),
    ),
    Effect.catchCause(recordFailure),
    // A list that had only one user's tenants would retire everyone else's schedules.
    Rights.unlimited,
  )
})

const readSideBySide = (sources: ReadonlyArray<RegisteredSource>, regardless: boolean) =>
  Effect.forEach(
    sources,
    (source) =>
      readSource(source, regardless).pipe(
        Effect.tap((report) => {
          if (report === undefined || report.added + report.changed + report.stopped === 0) return Effect.void
          const { added, changed, stopped } = report
          return Effect.logInfo(`Source "${source.name}": ${added} added, ${changed} changed, ${stopped} stopped`)
        }),
        Effect.tap((report) => {
          const [first] = report?.problems ?? []
          if (first === undefined) return Effect.void
          const which = first.key === null ? "" : `${JSON.stringify(first.key)}: `
          return Effect.logWarning(
            `Source "${source.name}" has bad entries (${report?.problems.length}). ${which}${first.message}`,
          )
        }),
        Effect.catchTag("SourceFailed", (error) => Effect.logWarning(error.message)),
      ),
    { concurrency: 8, discard: true },
  )

/** Reads several sources, with calendars first since entries name them. One that fails is logged, and stops no other. */
export const readSources = Effect.fnUntraced(function* (sources: ReadonlyArray<RegisteredSource>, regardless: boolean) {
  yield* readSideBySide(
    sources.filter(({ calendar }) => calendar !== undefined),
    regardless,
  )
  yield* readSideBySide(
    sources.filter(({ calendar }) => calendar === undefined),
    regardless,
  )
})
