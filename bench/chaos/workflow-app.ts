// Workflows whose activities write down each call. They have a journal of their own, beside that of the jobs.
import { Workflows } from "cronqueue/workflow"
import { Effect, Exit, Layer, Schedule, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Activity, DurableClock, DurableDeferred, Workflow } from "effect/workflow"
import { activityJournalBeside } from "./workflow-journal.ts"

// An activity on a connection that has gone silent has to time out, and no fault may use up an execution's attempts.
const policy = { timeout: "12 seconds", retry: Schedule.spaced("500 millis"), notify: { failure: "never" } } as const

const Go = DurableDeferred.make("go", { success: Schema.String })

/** It ends with the value of its signal: as its result or, where it is to be undone, as its error. */
export const Saga = Workflow.make("Saga", {
  payload: { token: Schema.String, ms: Schema.Number, undone: Schema.Boolean },
  success: Schema.String,
  error: Schema.String,
  idempotencyKey: ({ token }) => token,
}).annotate(Workflows.Policy, policy)

const Part = Workflow.make("Part", {
  payload: { token: Schema.String, ms: Schema.Number },
  success: Schema.String,
  idempotencyKey: ({ token }) => token,
}).annotate(Workflows.Policy, policy)

const parts = ["left", "right"]

export function workflowApp(process: string, journalFile: string) {
  const journal = activityJournalBeside(journalFile)
  let calls = 0

  /** Its result is the name of the call that gave it. */
  const witnessed = <R>(token: string, name: string, work: Effect.Effect<unknown, never, R>) =>
    Activity.make({
      name,
      success: Schema.String,
      execute: Effect.suspend(() => {
        const call = `${process}/${calls++}`
        journal.write({ event: "called", step: `${token} ${name}`, call, process })
        return Effect.onExit(Effect.as(work, call), (exit) =>
          Effect.sync(() => Exit.isSuccess(exit) && journal.write({ event: "returned", call })),
        )
      }),
    })

  const saga = Saga.toLayer(
    Effect.fnUntraced(function* ({ token, ms, undone }) {
      yield* witnessed(token, "reserve", Effect.sleep(ms)).pipe(
        Saga.withCompensation(() => Effect.asVoid(witnessed(token, "release", Effect.sleep(ms)))),
      )
      const value = yield* DurableDeferred.raceAll({
        name: "go or give up",
        success: Schema.String,
        error: Schema.Never,
        effects: [DurableDeferred.await(Go), Effect.as(DurableClock.sleep({ name: "limit", duration: "1 hour" }), "")],
      })
      // A failed statement has spoiled the transaction, so the engine cannot store the step, and runs it again.
      const book = SqlClient.use((sql) => Effect.ignore(sql`insert into chaos.booking values (${token})`))
      yield* witnessed(token, "book", book).annotate(Workflows.InTransaction, true)
      yield* DurableClock.sleep({ name: "pause", duration: 1 + ms, inMemoryThreshold: 0 })
      yield* Effect.forEach(parts, (part) => Part.execute({ token: `${token}/${part}`, ms }), {
        concurrency: "unbounded",
      })
      return undone ? yield* Effect.fail(value) : value
    }),
  )
  const part = Part.toLayer(({ token, ms }) => witnessed(token, "work", Effect.sleep(ms)))
  return Layer.provide(Layer.merge(saga, part), Workflows.layer)
}
