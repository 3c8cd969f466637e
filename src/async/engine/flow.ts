import { Cause, Duration, Effect, Exit, Schedule, Schema } from "effect"
import * as Activity from "effect/workflow/Activity"
import * as DurableClock from "effect/workflow/DurableClock"
import * as DurableDeferred from "effect/workflow/DurableDeferred"
import * as Workflow from "effect/workflow/Workflow"
import { defaultBackoff } from "../../domain/retry.ts"
import { suggest } from "../../domain/suggest.ts"
import { changed } from "../../services/workflows/engine/activities.ts"
import { currentTurn, type Turn } from "../../services/workflows/engine/turn.ts"
import { JobError } from "../face/errors.ts"
import type { Retries } from "../face/options.ts"
import type { Flow, Startable, StepRun } from "../face/workflow.ts"
import { conduct, type Request } from "./conductor.ts"
import { attemptsOf, backoffOf } from "./job-types.ts"
import { stepErrorOf, StoredError, storedErrorOf } from "./stored-error.ts"
import { check, outputOf } from "./validation.ts"
import { checkPayload, engineWorkflowOf, type Payload } from "./workflow-types.ts"

const retrySchedule = (retries: Retries) => {
  const limits = attemptsOf(retries)
  // Neither backoff looks at the error.
  const backoff = (backoffOf(retries) ?? defaultBackoff) as Schedule.Schedule<unknown>
  return backoff.pipe(
    Schedule.setInputType<StoredError>(),
    Schedule.while(({ input, attempt }) => attempt < limits[input.class]),
    Schedule.modifyDelay(({ input, duration }) =>
      Effect.succeed(Math.max(Duration.toMillis(duration), input.retryAfterMs)),
    ),
  )
}

/** The first run is given the same value as a replay, which reads it from JSON. */
const asStored = (step: string, value: unknown): unknown => {
  try {
    return JSON.parse(JSON.stringify(value) ?? "null")
  } catch (cause) {
    const message = `The step "${step}" has run, but its result is not JSON. Return plain data, or nothing.`
    throw new JobError({ class: "permanent", message, cause })
  }
}

const activityOf = (turn: Turn, name: string, work: (step: StepRun) => unknown, retries: Retries) => {
  const execute = Effect.gen(function* () {
    const about = { attempt: yield* Activity.CurrentAttempt, idempotencyKey: yield* Activity.idempotencyKey(name) }
    return yield* Effect.tryPromise({
      try: async (signal) => asStored(name, await work({ ...about, signal, log: turn.run.log })),
      catch: storedErrorOf,
    })
  })
  const activity = Activity.make({ name, success: Schema.Unknown, error: StoredError, execute })
  return Activity.retry(activity, { schedule: retrySchedule(retries) })
}

const makeFlow = (workflow: Startable, turn: Turn, ask: (request: Request) => void): Flow => {
  const { signals } = engineWorkflowOf(workflow)
  const id = turn.instance.executionId
  const taken = new Set<string>()
  const timedWaits = new Map<string, number>()
  let runningStep: string | undefined

  const request = <A>(name: string, effect: Request["effect"]) => {
    if (runningStep !== undefined) {
      throw new TypeError(`"${name}" is inside the step "${runningStep}", which a replay does not enter. Move it out.`)
    }
    const promise = new Promise<A>((resolve, reject) =>
      ask({
        effect,
        answer: (exit) => {
          if (Exit.isSuccess(exit)) return resolve(exit.value as A)
          const cancelled = Cause.hasInterruptsOnly(exit.cause)
          reject(stepErrorOf(name, cancelled ? new Error(`"${name}" was cancelled.`) : Cause.squash(exit.cause)))
        },
      }),
    )
    // The function may await it only later, or never, and that must not end the process.
    promise.catch(() => {})
    return promise
  }

  /** Under a name that is taken, a step would silently get the earlier one's result. */
  const take = (kind: string, name: string) => {
    if (typeof name !== "string") throw new TypeError(`A ${kind} takes a name as its first argument.`)
    if (taken.size < taken.add(`${kind}:${name}`).size) return
    throw new TypeError(
      `Two ${kind}s are named "${name}". Give each a name of its own: in a loop, put the index in it.`,
    )
  }

  const inStep = (name: string, work: (step: StepRun) => unknown) => (step: StepRun) => {
    runningStep = name
    try {
      return work(step)
    } finally {
      runningStep = undefined
    }
  }

  const awaitSignal = (name: string, options?: { readonly timeout: Duration.Input }) => {
    const deferred = signals.get(name)
    if (deferred === undefined) {
      throw new TypeError(
        `The signal "${name}" is not in the workflow's \`signals\`. ${suggest(name, [...signals.keys()])}`,
      )
    }
    const value = Effect.map(DurableDeferred.await(deferred), ({ output }) => output)
    if (options?.timeout === undefined) return request<never>(name, value)
    // A loop may wait for one signal again and again, with a reminder in between.
    timedWaits.set(name, (timedWaits.get(name) ?? 0) + 1)
    const wait = `${name}, wait ${timedWaits.get(name)}`
    const hasCome = DurableDeferred.raceAll({
      name: wait,
      success: Schema.Boolean,
      error: Schema.Never,
      effects: [
        Effect.as(value, true),
        Effect.as(DurableClock.sleep({ name: wait, duration: options.timeout }), false),
      ],
    })
    return request<never>(
      name,
      Effect.flatMap(hasCome, (came) => (came ? value : Effect.undefined)),
    )
  }

  return {
    id,
    tenant: turn.run.tenant,
    step: (name, work, { undo, ...retries } = {}) => {
      take("step", name)
      const step = activityOf(turn, name, inStep(name, work), retries)
      if (undo === undefined) return request(name, step)
      const undoName = `undo ${name}`
      take("step", undoName)
      const undoing = (result: unknown) =>
        activityOf(
          turn,
          undoName,
          inStep(undoName, (run) => undo(result as never, run)),
          retries,
        )
      return request(
        name,
        Workflow.withCompensation(step, (result) => Effect.asVoid(Effect.orDie(undoing(result)))),
      )
    },
    sleep: (name, duration) => {
      take("sleep", name)
      return request(name, DurableClock.sleep({ name, duration }))
    },
    signal: awaitSignal,
    child: (name, child, payload) => {
      take("child workflow", name)
      const execute = (checked: Payload) => engineWorkflowOf(child).workflow.execute(checked)
      return request(
        name,
        checkPayload(child, payload).pipe(
          Effect.flatMap((checked) => execute({ ...checked, fallbackKey: `${id}/${name}` })),
          Effect.flatMap((json) => outputOf(child.options.result, json)),
        ),
      )
    },
    changed: (name) => request(name, changed(name)),
  }
}

/** The Layer that runs an async function as a workflow's code. */
export const workflowLayer = (workflow: Startable, code: (payload: unknown, flow: Flow) => unknown) =>
  engineWorkflowOf(workflow).workflow.toLayer(
    Effect.fnUntraced(function* ({ output }) {
      const turn = yield* currentTurn
      const returned = yield* conduct(async (ask) => code(output, makeFlow(workflow, turn, ask)))
      const { json } = yield* Effect.mapError(
        check(workflow.options.result, returned),
        ({ problem }) => new TypeError(`The workflow's result ${problem}`),
      )
      return json
    }, Effect.mapError(storedErrorOf)),
  )
