import { Duration, Effect, Pull, Schedule } from "effect"

/** `permanent`: trying again cannot help. `transient`: it probably will. `other`: nobody knows. */
export type ErrorClass = "permanent" | "transient" | "other"

/** Attempts in all, by the class of the latest error. */
export type AttemptLimits = Readonly<Record<ErrorClass, number>>

/** What a retry Schedule is given for each failed attempt. */
export interface FailedAttempt {
  readonly class: ErrorClass
  readonly tag: string
}

/** Replayed from the stored attempt count, so it has to count attempts rather than measure time. */
export type RetrySchedule = Schedule.Schedule<unknown, FailedAttempt>

export const defaultAttempts: AttemptLimits = { permanent: 1, transient: 3, other: 2 }

/** Not a spread: a limit that is given as `undefined` would then be no limit at all. */
export const withLimits = (base: AttemptLimits, own: Partial<AttemptLimits> | undefined): AttemptLimits => ({
  permanent: own?.permanent ?? base.permanent,
  transient: own?.transient ?? base.transient,
  other: own?.other ?? base.other,
})

export const defaultBackoff: RetrySchedule = Schedule.min([
  Schedule.exponential("30 seconds"),
  Schedule.spaced("600 seconds"),
])

/** The wait in milliseconds after the given attempt has failed, or undefined when it was the last. */
export const waitAfter = (
  attempt: number,
  failure: FailedAttempt,
  attempts: AttemptLimits,
  schedule: RetrySchedule,
): Effect.Effect<number | undefined> =>
  attempt >= attempts[failure.class]
    ? Effect.undefined
    : Effect.gen(function* () {
        const step = yield* Schedule.toStep(schedule)
        for (let earlier = 1; earlier < attempt; earlier++) yield* step(0, failure)
        const [, wait] = yield* step(0, failure)
        return Duration.toMillis(wait)
      }).pipe(Pull.catchDone(() => Effect.undefined))
