import { type Duration, Predicate, Result } from "effect"
import { createHash } from "node:crypto"
import type { Text } from "../text.ts"
import { readFields, refuse } from "./entry-fields.ts"
import { InvalidSchedule } from "./errors.ts"
import type { CatchUp, Overlap } from "./plan.ts"
import { parseTiming, type Timing, type TimingInput, wholeSeconds } from "./timing.ts"

/** How a schedule behaves, apart from when. */
export interface EntrySettings {
  /** The tenant of its jobs. With neither this nor `group`, they are global. */
  readonly tenant?: string | undefined
  /** Makes one job for each tenant that is in this group at the time of the slot. */
  readonly group?: string | undefined
  /** An inactive entry keeps ticking without making jobs. Default true. */
  readonly active?: boolean | undefined
  /** Slots missed in an outage: run the first `once` (default), `skip` those that are late, or run `all` in order. */
  readonly catchUp?: CatchUp | undefined
  /** Under `catchUp: "all"`, the most slots that wait; older ones are missed. Default 100. */
  readonly catchUpLimit?: number | undefined
  /** Under `catchUp: "skip"`, how late a slot may be and still run. Default 5 minutes. */
  readonly grace?: Duration.Input | undefined
  /** A new schedule gets an early first slot, at the next multiple of this on the clock, if its own is later. */
  readonly firstWithin?: Duration.Input | undefined
  /**
   * How long it may go without a success before it is reported. By default that happens when a slot has not succeeded,
   * an hour after the next slot or after a day, whichever comes first.
   */
  readonly expectWithin?: Duration.Input | undefined
  /** A slot that comes while the last job is unfinished: `skip` it (default), `queue` it, `allow` it, or `replace`. */
  readonly overlap?: Overlap | undefined
  /** `false` refuses to run past slots on request. Default true. */
  readonly backfill?: boolean | undefined
  /** Shown to operators: text, or text by locale. */
  readonly description?: Text | undefined
  /** In place of the job type's priority. */
  readonly priority?: number | undefined
  /** The user on whose behalf its jobs run. */
  readonly user?: string | undefined
  /** Its jobs run only while `user` is entitled to this feature. */
  readonly feature?: string | undefined
  /** Asks for a result e-mail after each run. */
  readonly notify?: boolean | string | undefined
}

/** One thing that should be scheduled. `key` tells it from the others in its source. */
export type Entry<Payload> = TimingInput &
  EntrySettings & { readonly key: string } & ({} extends Payload
    ? { readonly payload?: Payload }
    : { readonly payload: Payload })

/** The settings that are stored with a schedule as they were given. */
export type ScheduleOptions = Omit<EntrySettings, "tenant" | "active" | "grace" | "firstWithin" | "expectWithin"> & {
  readonly expectWithinSeconds?: number | undefined
  readonly firstWithinSeconds?: number | undefined
  readonly graceSeconds?: number | undefined
}

export interface CheckedEntry {
  readonly key: string
  readonly type: string
  readonly tenant: string
  readonly timing: Timing
  readonly payload: unknown
  readonly options: ScheduleOptions
  readonly active: boolean
}

export interface EntryRules {
  /** The job type of a row that names none. */
  readonly type?: string | undefined
  /** Stands in for a field that a row leaves out. */
  readonly defaults?: Readonly<Record<string, unknown>> | undefined
  readonly defaultZone?: string | undefined
}

/** Checks one row of a source, whatever it came from. */
export const checkEntry = (row: unknown, rules: EntryRules = {}): Result.Result<CheckedEntry, InvalidSchedule> =>
  Result.gen(function* () {
    if (!Predicate.isObject(row)) return yield* refuse("entry", "An entry must be an object with a key and a timing.")
    const given = { ...(yield* readFields(rules.defaults ?? {})), ...(yield* readFields(row)) }
    const { key, type = rules.type, tenant = "", group, active = true, grace, firstWithin } = given
    if (key === undefined) return yield* refuse("key", "The entry has no key. Give each one a key that never changes.")
    if (type === undefined) return yield* refuse("type", "The entry has no job type, and its source names none.")
    if (tenant !== "" && group !== undefined) return yield* refuse("group", "Give a tenant or a group, not both.")

    const [timing, graceSeconds, firstWithinSeconds, expectWithinSeconds] = yield* Result.mapError(
      Result.all([
        parseTiming(given as TimingInput, { key, defaultZone: rules.defaultZone }),
        grace === undefined ? Result.succeed(undefined) : wholeSeconds("grace", grace, 0),
        firstWithin === undefined ? Result.succeed(undefined) : wholeSeconds("firstWithin", firstWithin, 1),
        given.expectWithin === undefined
          ? Result.succeed(undefined)
          : wholeSeconds("expectWithin", given.expectWithin, 1),
      ]),
      ({ field, message }) => new InvalidSchedule({ field, message }),
    )
    const { catchUp, catchUpLimit, overlap, backfill, description, priority, user, feature, notify } = given
    const options = {
      group,
      catchUp,
      catchUpLimit,
      graceSeconds,
      firstWithinSeconds,
      expectWithinSeconds,
      overlap,
      backfill,
      description,
      priority,
      user,
      feature,
      notify,
    }
    return { key, type, tenant, timing, payload: given.payload, options, active }
  })

/** Sixty bits in hexadecimal, which change when the text does. */
export const fingerprint = (content: string): string => createHash("sha256").update(content).digest("hex").slice(0, 15)

/** The source of schedules that were made at run time. */
export const RUNTIME_SOURCE = "runtime"

/** What people call a schedule. The source is left out where it would add nothing. */
export const scheduleName = ({ source, key }: { readonly source: string; readonly key: string }): string =>
  source === "config" || source === RUNTIME_SOURCE || source === key ? key : `${source}/${key}`
