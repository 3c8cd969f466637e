import { type Cause, Duration, Effect } from "effect"
import type { EventTag } from "../../domain/events.ts"
import { messageOfCause } from "../../domain/failure.ts"
import { cut } from "../../domain/text.ts"
import { Cronqueue } from "../../services/cronqueue.ts"
import { json } from "../../services/database/values.ts"

/** One of the things that a pass does in order, and that `serve` does on timers. */
export interface EngineStep {
  readonly name: string
  readonly wakeOn: ReadonlyArray<EventTag>
  /** Gives the time until it is next needed, if it knows one. */
  readonly run: Effect.Effect<Duration.Duration | undefined, unknown, Cronqueue>
}

/** What decides whether steps run, and which of them status shows as failing. */
export interface Conditions {
  readonly master: boolean
  readonly maintenance: boolean
  readonly failing: ReadonlyArray<string>
}

export const readConditions = Cronqueue.use(({ sql }) =>
  Effect.map(
    sql<Conditions>`
      select (select enabled from cronqueue.switch where name = 'master') as master,
        (select enabled from cronqueue.switch where name = 'maintenance') as maintenance,
        array(select name from cronqueue.step where error is not null) as failing`,
    (rows) => rows[0]!,
  ),
)

export const noteFailure = Effect.fnUntraced(function* (step: string, cause: Cause.Cause<unknown>) {
  const { sql } = yield* Cronqueue
  const problem = cut(messageOfCause(cause), 1000)
  yield* Effect.logError(`The step "${step}" failed: ${problem}`)
  // The step may have failed because the database is away.
  yield* Effect.ignore(
    Effect.timeout(
      sql`insert into cronqueue.step as s (name, error, failing_since) values (${step}, ${json(problem)} #>> '{}', cronqueue.now())
        on conflict (name) do update set error = excluded.error, failing_since = coalesce(s.failing_since, excluded.failing_since)`,
      "5 seconds",
    ),
  )
})

export const noteSuccess = (step: string) =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(sql`update cronqueue.step set error = null, failing_since = null where name = ${step}`),
  )

/** Runs a step, and takes it off the failing list if it was on it. */
export const runStep = (step: EngineStep, { failing }: Conditions) =>
  failing.includes(step.name) ? Effect.tap(step.run, noteSuccess(step.name)) : step.run

export const soonest = (waits: ReadonlyArray<Duration.Duration | undefined>): Duration.Duration | undefined =>
  waits.reduce(
    (least, wait) => (least === undefined || wait === undefined ? (least ?? wait) : Duration.min(least, wait)),
    undefined,
  )
