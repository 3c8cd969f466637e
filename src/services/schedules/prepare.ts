import { Effect, Result } from "effect"
import { messageOf } from "../../domain/failure.ts"
import type { JobDefinition } from "../../domain/job-definition.ts"
import { boundedJson, nestsTooDeep, parseForJavaScript, tooDeep } from "../../domain/job-request.ts"
import { keyOf } from "../../domain/schedules/entry-fields.ts"
import { type CheckedEntry, checkEntry, fingerprint } from "../../domain/schedules/entry.ts"
import { InvalidSchedule } from "../../domain/schedules/errors.ts"
import { Cronqueue } from "../cronqueue.ts"
import { calendarProblem, readCalendars } from "./calendar-store.ts"
import type { RegisteredSource } from "./registered-source.ts"

/** An entry as it is stored: its payload is JSON, and `hash` covers all the rest but its calendar's days. */
export interface PreparedEntry extends CheckedEntry {
  readonly held: boolean
  readonly hash: string
}

/** A row of a source that could not be used. Its schedule, if it had one, stays as it was. */
export interface EntryProblem {
  readonly key: string | null
  readonly message: string
}

type Rules = Pick<RegisteredSource, "rules" | "definition" | "holdsWhileInactive">

const badPayload = (problem: string) => new InvalidSchedule({ field: "payload", message: `The payload ${problem}` })
const unfit = (error: Error) => badPayload(`does not fit its job type: ${error.message}`)

const unreadable = (thrown: unknown) =>
  Effect.fail(new InvalidSchedule({ field: "entry", message: `The entry cannot be read: ${messageOf(thrown)}` }))

const payloadAsJson = (payload: unknown, typed: JobDefinition | undefined, known: JobDefinition | undefined) => {
  if (nestsTooDeep(payload)) return Effect.fail(badPayload(tooDeep))
  if (typed?.payloadCodec)
    return Effect.mapError(typed.payloadCodec.encode(payload === undefined ? {} : payload), unfit)
  const json = payload ?? {}
  const codec = known?.payloadCodec
  if (codec === undefined) return Effect.succeed(json)
  const parsed = Result.mapError(Result.flatMap(boundedJson(json), parseForJavaScript), badPayload)
  return Effect.as(
    Effect.flatMap(Effect.fromResult(parsed), (value) => Effect.mapError(codec.decode(value), unfit)),
    json,
  )
}

/** Checks a row and its payload, so that none is stored that could not become a job. */
export const prepareEntry = Effect.fnUntraced(function* (
  row: unknown,
  source: Rules,
  calendars: typeof readCalendars = readCalendars,
) {
  const { settings, registry } = yield* Cronqueue
  const checked = yield* Effect.fromResult(checkEntry(row, { ...source.rules, defaultZone: settings.zone }))
  const unusable = checked.timing.calendar && calendarProblem(checked.timing, yield* calendars)
  if (unusable) return yield* unusable
  const payload = yield* payloadAsJson(checked.payload, source.definition, registry.types.get(checked.type))
  yield* Effect.fromResult(Result.mapError(boundedJson(payload), badPayload))
  const entry = { ...checked, payload, held: !checked.active && source.holdsWhileInactive }
  const prepared: PreparedEntry = { ...entry, hash: fingerprint(JSON.stringify(entry)) }
  return prepared
})

/** Sorts a source's rows into entries by key and problems. `listed` has the keys of both. */
export const prepareEntries = Effect.fnUntraced(function* (rows: Iterable<unknown>, source: Rules) {
  const entries = new Map<string, PreparedEntry>()
  const listed = new Set<string>()
  const problems: Array<EntryProblem> = []
  const calendars = yield* Effect.cached(readCalendars)
  let position = 0
  for (const row of rows) {
    position++
    const result = yield* Effect.result(Effect.catchDefect(prepareEntry(row, source, calendars), unreadable))
    const key = Result.isSuccess(result) ? result.success.key : keyOf(row)
    if (key !== undefined && listed.has(key)) {
      // Which of the two is meant cannot be known, and their order may change from one read to the next.
      entries.delete(key)
      problems.push({ key, message: "Two entries have this key. Make keys unique across the source's tenants." })
    } else if (Result.isSuccess(result)) {
      entries.set(result.success.key, result.success)
    } else {
      const { message } = result.failure
      problems.push({ key: key ?? null, message: key === undefined ? `Row ${position}: ${message}` : message })
    }
    if (key !== undefined) listed.add(key)
  }
  return { entries, listed, problems }
})
