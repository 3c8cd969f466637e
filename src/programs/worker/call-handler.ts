import { Cause, Effect, Exit, Tracer } from "effect"
import { JobError } from "../../domain/errors.ts"
import { inEnglishAnd } from "../../domain/text.ts"
import type { Cronqueue } from "../../services/cronqueue.ts"
import * as Entitlements from "../../services/people/entitlements.ts"
import type { Ending } from "../../services/queue/finish/ending.ts"
import type { ActiveRun, Interruptible } from "./active-run.ts"
import { payloadOf } from "./payload.ts"

const invalidPayload = (error: { readonly message: string }) =>
  Effect.fail(
    new JobError({
      class: "permanent",
      code: "InvalidPayload",
      ...inEnglishAnd(
        `The payload does not fit the type's Schema. Enqueue it again, corrected. ${error.message.replace(/\s*\n\s*/g, " ")}`,
        "A bemenete nem felel meg a típusának. Állítsa sorba újra, kijavítva.",
      ),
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

// Outside a fiber, nothing else would turn what the user's code throws into a defect. So each call of it has a `try`.

const decodePayload = (run: ActiveRun): Effect.Effect<unknown, JobError> => {
  const { payloadCodec } = run.handler.definition
  try {
    const payload = payloadOf(run)
    return payloadCodec === undefined
      ? Effect.succeed(payload)
      : Effect.catchEager(payloadCodec.decode(payload), invalidPayload)
  } catch (thrown) {
    return Effect.die(thrown)
  }
}

/** Gives the decoded payload, if the job may run. */
export const admit = (run: ActiveRun, decoded = decodePayload(run)): Effect.Effect<unknown, JobError, Cronqueue> => {
  const { feature } = run.job.meta
  return feature === undefined ? decoded : Effect.tap(decoded, requireEntitlement(run, feature))
}

/** What a handler returns. */
type Started = ReturnType<ActiveRun["callHandler"]>

export const asEffect = (started: Started): Effect.Effect<unknown, unknown> =>
  Effect.isEffect(started)
    ? started
    : Effect.tryPromise({ try: () => Promise.resolve(started), catch: (thrown) => thrown })

const tryHandler = (run: ActiveRun, payload: unknown): Started => {
  try {
    return run.callHandler(payload)
  } catch (thrown) {
    return Effect.die(thrown)
  }
}

export const trySuccess = (run: ActiveRun, value: unknown): Effect.Effect<Ending> => {
  try {
    return run.success(value)
  } catch (thrown) {
    return Effect.die(thrown)
  }
}

const withEnding = (run: ActiveRun, started: Started) =>
  Effect.flatMap(asEffect(started), (value) => run.success(value))

const wholeRun = (run: ActiveRun, decoded: Effect.Effect<unknown, JobError>) =>
  Effect.flatMap(admit(run, decoded), (payload) => withEnding(run, run.callHandler(payload)))

/** Is given a run's ending or the cause of its failure, once. */
export type OnExit = (run: ActiveRun, exit: Exit.Exit<Ending, unknown>) => void

const inFiber = (run: ActiveRun, effect: Effect.Effect<Ending, unknown, Cronqueue>, onExit: OnExit) => {
  const fiber = Effect.runForkWith(run.handler.contextFor(run))(effect)
  run.waitsFor(fiber)
  fiber.addObserver((exit) => onExit(run, exit))
}

/** Waiters whose Promise has settled. Making one, with its two callbacks, is a sixth of all that a quick job allocates. */
const idleWaiters: Array<PromiseWaiter> = []

/** Waits for one async handler at a time. A Promise cannot be stopped, so a run that is interrupted ends without it. */
class PromiseWaiter implements Interruptible {
  #run: ActiveRun | undefined
  #onExit: OnExit | undefined
  #stopWatching: (() => void) | undefined

  await(run: ActiveRun, promise: PromiseLike<unknown>, onExit: OnExit): void {
    this.#run = run
    this.#onExit = onExit
    this.#stopWatching = run.handler.watchPromise?.()
    run.waitsFor(this)
    Promise.resolve(promise).then(this.#fulfilled, this.#rejected)
  }

  interruptUnsafe(): void {
    this.#endRun(Exit.failCause(Cause.interrupt()))
  }

  readonly #fulfilled = (value: unknown) => {
    if (this.#run !== undefined) this.#endRun(trySuccess(this.#run, value))
    idleWaiters.push(this)
  }

  readonly #rejected = (thrown: unknown) => {
    this.#endRun(Exit.fail(thrown))
    idleWaiters.push(this)
  }

  #endRun(ending: Effect.Effect<Ending, unknown>): void {
    const run = this.#run
    const onExit = this.#onExit
    if (run === undefined || onExit === undefined) return
    this.#run = this.#onExit = undefined
    run.waitsFor(undefined)
    if (Exit.isExit(ending)) onExit(run, ending as Exit.Exit<Ending, unknown>)
    else inFiber(run, ending, onExit)
    this.#stopWatching?.()
    this.#stopWatching = undefined
  }
}

/**
 * Decodes the payload and calls the handler.
 *
 * A fiber and its context cost more than all the rest of a quick job. So a step that has its answer at once, as most
 * Schemas do, gets no fiber, and neither does an async handler, which has no use for one.
 */
export const callHandler = (run: ActiveRun, onExit: OnExit): void => {
  const decoded = decodePayload(run)
  if (run.handler.traced) return inFiber(run, inSpan(run, wholeRun(run, decoded)), onExit)
  const isReady = Exit.isExit(decoded) && Exit.isSuccess(decoded) && run.job.meta.feature === undefined
  if (!isReady) return inFiber(run, wholeRun(run, decoded), onExit)

  const started = tryHandler(run, decoded.value)
  if (Effect.isEffect(started)) inFiber(run, withEnding(run, started), onExit)
  else (idleWaiters.pop() ?? new PromiseWaiter()).await(run, started, onExit)
}
