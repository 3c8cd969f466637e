import { Array as Arr, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidJob } from "../../../domain/errors.ts"
import type { InvalidSchedule, ScheduleBusy, ScheduleNotFound } from "../../../domain/schedules/errors.ts"
import { nextSlots } from "../../../domain/schedules/timing.ts"
import { timingInWords } from "../../../domain/schedules/words.ts"
import { Cronqueue, transaction } from "../../../services/cronqueue.ts"
import { readingExactly } from "../../../services/database/json-reader.ts"
import { rowsForPage, toPage } from "../../../services/operations/views/page.ts"
import type { LookupFailed } from "../../../services/people/lookup.ts"
import * as Calendar from "../../../services/schedules/calendar.ts"
import { type LedgerEntry, ledgersOf } from "../../../services/schedules/ledger-view.ts"
import { readSources } from "../../../services/schedules/read-source.ts"
import { SourceKind, sourcesIn } from "../../../services/schedules/registered-source.ts"
import * as Schedules from "../../../services/schedules/schedules.ts"
import { setUntyped } from "../../../services/schedules/set.ts"
import * as Source from "../../../services/schedules/source.ts"
import type { ScheduleInfo } from "../../../services/schedules/views.ts"
import { NotFound, Unavailable } from "../api/errors.ts"
import { SchedulesApi } from "../api/schedules.ts"
import { CurrentCaller } from "../endpoint/access.ts"
import { audit } from "../endpoint/audit.ts"
import { asConflict, asInvalid, asNotFound, implement } from "../endpoint/implement.ts"
import { requireKnownTypes } from "./new-jobs.ts"

const UPCOMING = 5

type Refusal = ScheduleNotFound | InvalidSchedule | ScheduleBusy | InvalidJob | LookupFailed

const worded = <A, R>(effect: Effect.Effect<A, Refusal | SqlError, R>) =>
  Effect.catchTags(effect, {
    ScheduleNotFound: asNotFound,
    InvalidSchedule: asInvalid,
    ScheduleBusy: asConflict,
    InvalidJob: asInvalid,
    LookupFailed: ({ message }) => Effect.fail(new Unavailable({ message })),
  })

const summarise = (schedule: ScheduleInfo, ledger: ReadonlyArray<LedgerEntry> = []) => ({
  ...schedule,
  words: { en: timingInWords(schedule.timing, "en"), hu: timingInWords(schedule.timing, "hu") },
  ledger,
})

/** Does something to a schedule, and logs it in the same transaction. */
const audited = <A, R>(verb: string, id: number, action: Effect.Effect<A, Refusal | SqlError, R>, details?: object) =>
  Effect.tap(action, () =>
    Effect.flatMap(Schedules.get(id), ({ name }) =>
      audit(`schedule.${verb}`, `schedule ${id}`, { id, name, ...details }),
    ),
  ).pipe(transaction, worded)

export const schedulesApi = implement(SchedulesApi, {
  list: Effect.fnUntraced(function* ({ query }) {
    const found = yield* Schedules.list({ ...query, after: Number(query.cursor ?? 0), limit: rowsForPage(query) })
    const ids = found.map(({ id }) => id)
    const ledgers = Arr.groupBy(
      query.ledger ? yield* ledgersOf(ids, query.ledger) : [],
      (entry) => `${entry.scheduleId}`,
    )
    const items = found.map((schedule) => summarise(schedule, ledgers[`${schedule.id}`]))
    return toPage(items, query, (last) => last.id)
  }),
  find: ({ query }) => worded(Effect.map(Schedules.get(query.name), (schedule) => summarise(schedule))),
  get: ({ params: { id }, query }) =>
    Effect.gen(function* () {
      const schedule = yield* readingExactly(Schedules.get(id))
      const { nextAt, timing, state } = schedule
      const later =
        nextAt === null ? [] : nextSlots(timing, nextAt.getTime(), UPCOMING - 1).map((slot) => new Date(slot))
      return {
        ...summarise(schedule, yield* ledgersOf([id], query.ledger ?? 50, query.before)),
        upcoming: nextAt !== null && state === "active" ? [nextAt, ...later] : [],
        why: yield* Schedules.why(id),
        backfills: yield* Schedules.backfills(id),
      }
    }).pipe(worded),
  why: ({ params }) => worded(Schedules.why(params.id)),
  set: ({ payload }) =>
    worded(setUntyped(payload)).pipe(
      Effect.tap((schedule) => requireKnownTypes([schedule])),
      Effect.tap(({ id, name }) => audit("schedule.set", `schedule ${id}`, { id, name })),
      transaction,
      Effect.map((schedule) => summarise(schedule)),
    ),
  remove: ({ params: { id } }) => Effect.map(audited("remove", id, Schedules.remove(id)), (done) => summarise(done)),
  pause: ({ params: { id } }) => Effect.map(audited("pause", id, Schedules.pause(id)), (done) => summarise(done)),
  resume: ({ params: { id } }) => Effect.map(audited("resume", id, Schedules.resume(id)), (done) => summarise(done)),
  run: ({ params: { id } }) => CurrentCaller.use(({ name }) => audited("run", id, Schedules.runNow(id, { by: name }))),
  backfill: ({ params: { id }, payload }) =>
    CurrentCaller.use(({ name }) => audited("backfill", id, Schedules.backfill(id, { ...payload, by: name }), payload)),
  countBackfill: ({ params, query }) => worded(Schedules.countBackfill(params.id, query)),
  backfills: ({ params }) => worded(Schedules.backfills(params.id)),
  cancelBackfill: ({ params: { id, backfillId } }) =>
    audited("cancelBackfill", id, Schedules.cancelBackfill(id, backfillId), { backfillId }),
  calendars: () => Calendar.list,
  sources: () => Source.list,
  seed: Effect.fnUntraced(function* () {
    const known = new Set((yield* Source.list).flatMap(({ name, readAt }) => (readAt === null ? [] : name)))
    const unread = sourcesIn((yield* Cronqueue).registry).filter(({ name }) => !known.has(name))
    yield* readSources(unread, true)
    return unread.map(({ name }) => name)
  }),
  refresh: Effect.fnUntraced(function* ({ params: { name } }) {
    if ((yield* Cronqueue).registry.all(SourceKind).has(name)) {
      yield* Effect.catchTag(Source.sync(name), "SourceFailed", asConflict)
    } else if ((yield* Source.list).some((source) => source.name === name)) {
      yield* Source.refresh(name)
    } else {
      return yield* new NotFound({ message: `No instance or config file declares the source "${name}".` })
    }
    yield* audit("source.refresh", `source ${name}`)
    return { name }
  }),
  forget: ({ params: { name } }) =>
    Source.forget(name).pipe(
      Effect.catchTag("InvalidSetting", asConflict),
      Effect.tap((stopped) => audit("source.forget", `source ${name}`, { stopped })),
      Effect.map((stopped) => ({ stopped })),
    ),
})
