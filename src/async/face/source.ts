import type { Duration, Enqueueable } from "./options.ts"
import { type Listing, type Part, partOf } from "./part.ts"

/** When a schedule runs: exactly one of `cron`, `rrule`, `every` and `frequency`. */
export interface Timing {
  /** Five fields, or a name such as `@daily`. */
  readonly cron?: string | undefined
  /** An RFC 5545 rule with its `DTSTART`. */
  readonly rrule?: string | undefined
  /** An interval aligned to the clock: `"15 minutes"` means :00, :15, :30 and :45. */
  readonly every?: Duration | (string & {}) | undefined
  /** Runs at `hour` and `minute`, on `weekday` when weekly and on `day` when monthly. */
  readonly frequency?: "hourly" | "daily" | "weekly" | "monthly" | (string & {}) | undefined
  readonly hour?: number | undefined
  readonly minute?: number | undefined
  readonly weekday?: number | undefined
  readonly day?: number | "last" | undefined
  /** An IANA zone. Default: the queue's. */
  readonly zone?: string | undefined
  /** Delays each key by its own stable share of this time, so that many schedules do not start at once. */
  readonly spread?: Duration | (string & {}) | undefined
  /** No slot comes before `from` or after `until`. */
  readonly from?: Date | string | undefined
  readonly until?: Date | string | undefined
  /** The name of a calendar of working days. */
  readonly calendar?: string | undefined
  /** A slot on a day off: `skip` it (default), or move it to the working day `before` or `after`. */
  readonly onDayOff?: "skip" | "before" | "after" | undefined
  /** Runs only on this working day of each month: 3 is the third, and -1 the last. */
  readonly workingDay?: number | undefined
}

export interface EntrySettings {
  /** Tells it from the others in its source. */
  readonly key: string
  readonly tenant?: string | undefined
  /** Makes one job for each tenant that is in this group at the time of the slot. */
  readonly group?: string | undefined
  /** An inactive entry keeps ticking without making jobs. Default true. */
  readonly active?: boolean | undefined
  /** Slots missed in an outage: run the first `once` (default), `skip` those that are late, or run `all` in order. */
  readonly catchUp?: "once" | "skip" | "all" | undefined
  readonly catchUpLimit?: number | undefined
  /** Under `catchUp: "skip"`, how late a slot may be and still run. Default 5 minutes. */
  readonly grace?: Duration | undefined
  /** A new schedule gets an early first slot, at the next multiple of this on the clock, if its own is later. */
  readonly firstWithin?: Duration | undefined
  /** How long it may go without a success before it is reported. */
  readonly expectWithin?: Duration | undefined
  /** A slot that comes while the last job is unfinished. Default `skip`. */
  readonly overlap?: "skip" | "queue" | "allow" | "replace" | undefined
  /** `false` refuses to run past slots on request. */
  readonly backfill?: boolean | undefined
  readonly description?: string | undefined
  readonly priority?: number | undefined
  readonly user?: string | undefined
  readonly feature?: string | undefined
  readonly notify?: boolean | string | undefined
}

/** One thing that should be scheduled. */
export type Entry<Input = unknown> = Timing &
  EntrySettings &
  ({} extends Input ? { readonly payload?: Input } : { readonly payload: Input })

/** How a source or a calendar is read. */
export interface SourceOptions {
  /** How often, by one instance. Default 1 minute. `refresh` asks for a read in between. */
  readonly every?: Duration | undefined
  /** A read that takes longer fails, and changes nothing. Default 30 seconds. */
  readonly timeout?: Duration | undefined
  /** Change it when two versions of the function that run side by side would list different entries. */
  readonly revision?: string | undefined
}

/**
 * Says where the truth about a job's schedules is: a list, or a function that reads one. A new entry is seeded, a
 * changed one takes effect from its next slot, and a missing one stops. A read that throws changes nothing.
 */
export const source = <Input>(
  name: string,
  job: Enqueueable<Input>,
  entries: Listing<Entry<NoInfer<Input>>>,
  options: SourceOptions = {},
): Part => partOf({ kind: "source", name, of: job, rows: entries, options })

/** Names a calendar of working days. Each date is a day off, unless it is given with `working: true`. */
export const calendar = (
  name: string,
  days: Listing<string | { readonly date: string | Date; readonly working?: boolean | undefined }>,
  options: SourceOptions & {
    /** Default Saturday and Sunday. */
    readonly weekend?: ReadonlyArray<"SUN" | "MON" | "TUE" | "WED" | "THU" | "FRI" | "SAT"> | undefined
  } = {},
): Part => partOf({ kind: "calendar", name, rows: days, options })
