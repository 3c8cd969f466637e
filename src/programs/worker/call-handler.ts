import { Cause, Effect, Exit, Tracer } from "effect"
import { JobError } from "../../domain/errors.ts"
import type { Cronqueue } from "../../services/cronqueue.ts"
import * as Entitlements from "../../services/people/entitlements.ts"
import { payloadOf } from "../../services/queue/claim/claim.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import type { ActiveRun } from "./active-run.ts"

const invalidPayload = (error: { readonly message: string }) =>
  Effect.fail(
    new JobError({
      class: "permanent",
      code: "InvalidPayload",
      message: `The payload does not fit the type's Schema. Enqueue it again, corrected. ${error.message.replace(/\s*\n\s*/g, " ")}`,
    }),
  )

const requireEntitlement = (run: ActiveRun, feature: string) =>
  (run.user === null ? Effect.succeed(false) : Entitlements.check(run.user, feature)).pipe(
    Effect.mapError(({ message }) => new JobError({ class: "transient", code: "LookupFailed", message })),
    Effect.flatMap((entitled) => (entitled ? Effect.void : run.skip("entitlement"))),
  )

const inSpan = <A, E, R>({ job }: ActiveRun, effect: Effect.Effect<A, E, R>) =>
  Effect.withSpan(effect, `run ${job.type}`, {
    kind: "consumer",
    root: true,
    attributes: { "job.id": job.id, "job.type": job.type, "job.tenant": job.tenant ?? "", "job.attempt": job.attempt },
    links: job.meta.trace === undefined ? [] : [{ span: Tracer.externalSpan(job.meta.trace), attributes: {} }],
  })

/** Outside a fiber, nothing else would turn what the user's code throws into a defect. */
const orDefect = <A>(call: () => A): A | Effect.Effect<never> => {
  try {
    return call()
  } catch (thrown) {
    return Effect.die(thrown)
  }
}

/**
 * Decodes the payload, calls the handler, and gives `onExit` the run's ending or the cause of its failure, once.
 *
 * A fiber and its context cost more than all the rest of a quick job. So a step that has its answer at once, as most
 * Schemas do, gets no fiber, and neither does an async handler, which has no use for one.
 */
export const callHandler = (run: ActiveRun, onExit: (exit: Exit.Exit<Ending, unknown>) => void): void => {
  const { job, handler } = run
  const { payloadCodec } = handler.definition
  const { feature } = job.meta

  const finishWith = (effect: Effect.Effect<Ending, unknown, Cronqueue>) => {
    if (Exit.isExit(effect)) return onExit(effect as Exit.Exit<Ending, unknown>)
    const fiber = Effect.runForkWith(handler.contextFor(run))(effect)
    run.onStop(() => fiber.interruptUnsafe())
    fiber.addObserver(onExit)
  }

  const awaitPromise = (promise: PromiseLike<unknown>) => {
    const stopWatching = handler.watchPromise?.()
    let settled = false
    const settle = (effect: () => Effect.Effect<Ending, unknown>) => {
      if (settled) return
      settled = true
      finishWith(orDefect(effect))
      stopWatching?.()
    }
    // The Promise cannot be stopped, so the run ends without it.
    run.onStop(() => settle(() => Exit.failCause(Cause.interrupt())))
    Promise.resolve(promise).then(
      (value) => settle(() => run.success(value)),
      (thrown: unknown) => settle(() => Exit.fail(thrown)),
    )
  }

  const asEffect = (started: ReturnType<ActiveRun["callHandler"]>) =>
    Effect.flatMap(
      Effect.isEffect(started)
        ? started
        : Effect.tryPromise({ try: () => Promise.resolve(started), catch: (thrown) => thrown }),
      (value) => run.success(value),
    )

  const decoded = orDefect(() =>
    payloadCodec === undefined
      ? Effect.succeed(payloadOf(job))
      : Effect.catchEager(payloadCodec.decode(payloadOf(job)), invalidPayload),
  )
  if (Exit.isExit(decoded) && Exit.isSuccess(decoded) && feature === undefined && !handler.traced) {
    const started = orDefect(() => run.callHandler(decoded.value))
    return Effect.isEffect(started) ? finishWith(asEffect(started)) : awaitPromise(started)
  }

  const entitled = feature === undefined ? Effect.void : requireEntitlement(run, feature)
  const whole = Effect.flatMap(decoded, (payload) => Effect.flatMap(entitled, () => asEffect(run.callHandler(payload))))
  finishWith(handler.traced ? inSpan(run, whole) : whole)
}
