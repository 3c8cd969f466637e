import { Duration, Effect, Formatter, type Layer } from "effect"
import type { JobDefinition } from "../../domain/job-definition.ts"
import { nameProblem } from "../../domain/job-request.ts"
import type { CalendarDay, WeekdayName } from "../../domain/schedules/calendar-rows.ts"
import { fingerprint, RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { durationProblem, firstInvalid } from "../../domain/setting-checks.ts"
import { registerEffect, type Registry } from "../registry.ts"
import { type CalendarSource, type RegisteredSource, SourceKind, type SourceScope } from "./registered-source.ts"

/** How a source is read. */
export interface SourceOptions {
  /** How often it is read, by one instance. Default 1 minute. `refresh` asks for a read in between. */
  readonly every?: Duration.Input | undefined
  /** A read that takes longer fails, and changes nothing. Default 30 seconds. */
  readonly timeout?: Duration.Input | undefined
  /**
   * Names this version of the code that makes the list. Change it when two versions that run side by side would list
   * different entries, or each undoes the other's. Arrays and SQL queries name their own.
   */
  readonly revision?: string | undefined
  /** Which seeding step of a pass reads it. Default: `global` for an array, otherwise `tenant`. */
  readonly scope?: SourceScope | undefined
  /** The slots of an inactive entry are passed over (`skip`, the default), or wait for its `catchUp`. */
  readonly whileInactive?: "skip" | "catchUp" | undefined
  /** An entry that is no longer listed is retired with its pause and ledger (default), or deleted with its runs. */
  readonly whenMissing?: "retire" | "delete" | undefined
  /** Fields for the entries that leave them out, such as `zone` or `catchUp`. */
  readonly defaults?: Readonly<Record<string, unknown>> | undefined
}

/** `SourceOptions` for rows that TypeScript cannot check. */
export interface UntypedSourceOptions extends SourceOptions {
  /** The job type of the rows that name none. */
  readonly type?: string | undefined
}

export type Listing<Row, E, R> = ReadonlyArray<Row> | Effect.Effect<Iterable<Row>, E, R>

/** Declares a source of schedules or, with `calendar`, of a calendar's days. It throws on a bad name or option. */
export const register = <E, R>(
  name: string,
  rows: Listing<unknown, E, R>,
  options: UntypedSourceOptions,
  definition?: JobDefinition,
  calendar?: CalendarSource,
): Layer.Layer<never, never, Registry | R> => {
  const { type, defaults, every = "1 minute", timeout = "30 seconds" } = options
  const invalid = firstInvalid(
    {
      name: name === RUNTIME_SOURCE ? "is kept for schedules made at run time. Choose another." : nameProblem(name),
      every: durationProblem(every),
      timeout: durationProblem(timeout),
    },
    `the source "${name}"`,
  )
  if (invalid !== undefined) throw invalid
  const isConstant = !Effect.isEffect(rows)
  return registerEffect(
    SourceKind,
    name,
    Effect.isEffect(rows) ? rows : Effect.succeed(rows),
    (list): RegisteredSource => ({
      name,
      list,
      isConstant,
      definition,
      calendar,
      rules: { type, defaults },
      revision: fingerprint(Formatter.formatJson([options.revision, type, defaults, isConstant ? rows : null])),
      scope: options.scope ?? (isConstant ? "global" : "tenant"),
      everyMs: Duration.toMillis(every),
      timeout: Duration.fromInputUnsafe(timeout),
      deletesMissing: options.whenMissing === "delete",
      holdsWhileInactive: options.whileInactive === "catchUp",
    }),
  )
}

/** What a calendar's week is like, and how its source is read. */
export interface CalendarOptions extends Pick<SourceOptions, "every" | "timeout" | "revision"> {
  /** The days of the week that are off unless a row says otherwise. Default Saturday and Sunday. */
  readonly weekend?: ReadonlyArray<WeekdayName> | undefined
  /** Days that hold whatever the source says, such as a company's own holiday beside a public feed. */
  readonly overrides?: ReadonlyArray<CalendarDay> | undefined
}
