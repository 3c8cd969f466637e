import { Cause, Duration, Effect } from "effect"
import { Cronqueue } from "../../services/cronqueue.ts"
import { interval } from "../../services/database/values.ts"
import { type HostStep, MaintenanceKind, StepKind } from "../../services/host-step.ts"
import { InPass } from "../../services/schedules/in-pass.ts"
import { type Conditions, type EngineStep, noteFailure, noteSuccess, soonest } from "./step.ts"

const periods = { pass: Duration.minutes(1), hour: Duration.hours(1), day: Duration.days(1) }
const retryAfter = Duration.minutes(5)
/** Passes start a little early or late, and an hourly step should not slip by a minute each hour. */
const slack = Duration.seconds(5)

/** Takes the step's turn for this period, which only one instance can. Otherwise gives the time until the next. */
const takeTurn = Effect.fnUntraced(function* (name: string, period: Duration.Duration) {
  const { sql } = yield* Cronqueue
  const [turn] = yield* sql<{ taken: boolean; waitMs: number | null }>`
    with taken as (
      insert into cronqueue.step as s (name, ran_at) values (${name}, cronqueue.now())
      on conflict (name) do update set ran_at = excluded.ran_at
      where s.ran_at is null or s.ran_at <= cronqueue.now() + ${interval(slack)}
        - case when s.error is null then ${interval(period)} else ${interval(Duration.min(period, retryAfter))} end
      returning 1)
    select exists (select from taken) as taken,
      (select cronqueue.ms_between(cronqueue.now(), ran_at + ${interval(period)}) from cronqueue.step where name = ${name}) as "waitMs"`
  return turn?.taken ? undefined : Duration.millis(Math.max(1000, turn?.waitMs ?? 0))
})

const runIfDue = (name: string, step: HostStep, { failing }: Conditions): EngineStep["run"] =>
  Effect.gen(function* () {
    const period = periods[step.every]
    const wait = step.every === "pass" && (yield* InPass) ? undefined : yield* takeTurn(name, period)
    if (wait !== undefined) return failing.includes(name) ? Duration.min(wait, retryAfter) : wait
    const timeout = Duration.fromInputUnsafe(step.timeout ?? "1 minute")
    return yield* step.run.pipe(
      Effect.timeoutOrElse({
        duration: timeout,
        orElse: () => Effect.fail(`it did not finish within ${Duration.format(timeout)}`),
      }),
      Effect.andThen(failing.includes(name) ? noteSuccess(name) : Effect.void),
      Effect.as(period),
      // Even a defect in the host's code is only that step's failure.
      Effect.catchCause((cause) =>
        Cause.hasInterruptsOnly(cause)
          ? Effect.interrupt
          : Effect.as(noteFailure(name, cause), Duration.min(period, retryAfter)),
      ),
    )
  })

/** Runs those of the host's steps that are due: in maintenance mode the maintenance step, and otherwise the rest. */
export const runHostSteps = (conditions: Conditions): EngineStep["run"] =>
  Effect.gen(function* () {
    const { registry, settings } = yield* Cronqueue
    const steps = registry.all(conditions.maintenance ? MaintenanceKind : StepKind)
    // Running every minute is a poll, which a simulated engine leaves to the moves of its test.
    const waits = yield* Effect.forEach(steps, ([name, step]) =>
      Effect.map(runIfDue(name, step, conditions), (wait) =>
        settings.polls || step.every !== "pass" ? wait : undefined,
      ),
    )
    return soonest(waits)
  })
