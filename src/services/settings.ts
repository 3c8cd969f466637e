import { hostname } from "node:os"
import { Context, Duration, Effect, Option, DateTime } from "effect"
import type { InvalidSetting } from "../domain/errors.ts"
import { countProblem, durationProblem, firstInvalid } from "../domain/setting-checks.ts"

/** How one instance runs. */
export interface EngineOptions {
  /**
   * How many handlers run at once. Default 24.
   * Raise it for handlers that mostly wait; lower it where they would queue for the host's connections.
   */
  readonly concurrency?: number | undefined
  /** The IANA zone of schedules that name none, and of "today" for expiry. Default Europe/Budapest. */
  readonly zone?: string | undefined
  /** With `false` the engine changes no table, and refuses to start until `cronqueue migrate` has. */
  readonly migrate?: boolean | undefined
  /** How long running handlers get at shutdown. Default 25 seconds; keep it under the time until SIGKILL. */
  readonly shutdownGrace?: Duration.Input | undefined
  /** How long history, logs, batches and notifications are kept. Default 30 days. */
  readonly retention?: Duration.Input | undefined
  /**
   * How long a worker may be silent before its jobs go to another. Default 20 seconds.
   * Shorter recovers faster; keep it above your longest event-loop stall, or a busy worker looks dead.
   */
  readonly lease?: Duration.Input | undefined
  /** What status calls this instance. Default: host name and process id. */
  readonly name?: string | undefined
}

export interface Settings {
  readonly concurrency: number
  readonly zone: string
  readonly migrate: boolean
  readonly shutdownGrace: Duration.Duration
  readonly retention: Duration.Duration
  readonly lease: Duration.Duration
  readonly name: string
  /** False under the test kit: nothing renews or polls, so simulated time costs nothing. */
  readonly polls: boolean
}

/** What the test kit changes about an engine. Unset in production. */
export const Simulation = Context.Reference<{ readonly polls: boolean; readonly dryRun: boolean } | undefined>(
  "cronqueue/Simulation",
  { defaultValue: () => undefined },
)

export const defaultZone = "Europe/Budapest"

const zoneProblem = (zone: string | undefined) =>
  zone === undefined || Option.isSome(DateTime.zoneMakeNamed(zone))
    ? undefined
    : `must be an IANA name such as Europe/Budapest, not "${zone}".`

export const makeSettings = Effect.fnUntraced(function* (
  options: EngineOptions,
): Effect.fn.Return<Settings, InvalidSetting> {
  const invalid = firstInvalid(
    {
      concurrency: countProblem(options.concurrency),
      zone: zoneProblem(options.zone),
      retention: durationProblem(options.retention),
      lease: durationProblem(options.lease),
    },
    "the engine",
  )
  if (invalid !== undefined) return yield* invalid
  return {
    concurrency: options.concurrency ?? 24,
    zone: options.zone ?? defaultZone,
    migrate: options.migrate ?? true,
    shutdownGrace: Duration.fromInputUnsafe(options.shutdownGrace ?? "25 seconds"),
    retention: Duration.fromInputUnsafe(options.retention ?? "30 days"),
    lease: Duration.fromInputUnsafe(options.lease ?? "20 seconds"),
    name: options.name ?? `${hostname()}:${process.pid}`,
    polls: (yield* Simulation)?.polls ?? true,
  }
})
