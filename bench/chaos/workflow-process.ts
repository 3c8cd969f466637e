// Starts sagas and sends each its signal, at a moment that may be before, during or after its suspension.
import { setTimeout as sleep } from "node:timers/promises"
import { type Cronqueue, Database, Engine } from "cronqueue"
import { type ExecutionDetail, Workflows } from "cronqueue/workflow"
import { Effect, Layer, ManagedRuntime, Schedule } from "effect"
import type { WorkflowEngine } from "effect/workflow/WorkflowEngine"
import { answerParent } from "../support/parent.ts"
import { randomFrom } from "./random.ts"
import { Saga } from "./workflow-app.ts"

export interface SentSaga {
  readonly token: string
  readonly undone: boolean
  /** Where the execution stood when its signal was stored. */
  readonly signalled: "before" | "during" | "after"
}

let stopping = false
let sending: Promise<SentSaga[]>

async function send(url: string, seed: string, everyMs: number): Promise<SentSaga[]> {
  const client = Workflows.layer.pipe(Layer.provideMerge(Engine.client), Layer.provide(Database.postgres(url)))
  const runtime = ManagedRuntime.make(client)
  // Both calls are safe to repeat after an answer was lost, which is part of what is tested.
  const insist = <A, E>(effect: Effect.Effect<A, E, Cronqueue | WorkflowEngine>) =>
    runtime.runPromise(
      Effect.retry(Effect.sandbox(Effect.timeout(effect, "5 seconds")), { schedule: Schedule.spaced(300), times: 100 }),
    )

  const sendOne = async (token: string): Promise<SentSaga> => {
    const random = randomFrom(`${seed}/${token}`)
    const [ms, undone] = [random.between(0, 150), random.chance(0.25)]
    const id = await insist(Saga.execute({ token, ms, undone }, { discard: true }))
    // A third are sent at once, a third as soon as the run has come to its wait, and a third once it has suspended.
    const aim = random.between(0, 2)
    const isTime = ({ state, steps }: ExecutionDetail) =>
      aim === 0 || state !== "running" || (aim === 1 && steps.some(({ kind }) => kind === "signal"))
    const { state } = await runtime.runPromise(
      Effect.repeat(
        Effect.promise(() => insist(Workflows.get(id))),
        { until: isTime, schedule: Schedule.min([Schedule.exponential(20, 1.2), Schedule.spaced(500)]) },
      ),
    )
    const { outcome } = await insist(Workflows.signal(id, "go", `value of ${token}`))
    return { token, undone, signalled: outcome === "kept" ? "before" : state === "waiting" ? "after" : "during" }
  }

  const sagas: Promise<SentSaga>[] = []
  for (; !stopping; await sleep(everyMs)) sagas.push(sendOne(`saga-${sagas.length}`))
  return Promise.all(sagas)
}

const methods = {
  start: (url: string, seed: string, everyMs: number) => void (sending = send(url, seed, everyMs)),

  /** Gives every saga once it has been started and signalled. */
  stop() {
    stopping = true
    return sending
  },
}

export type WorkflowMethods = typeof methods

answerParent(methods)
