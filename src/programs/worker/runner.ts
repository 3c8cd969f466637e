import { Duration, Effect, Exit, type Fiber, Option, Tracer } from "effect"
import { JobError } from "../../domain/errors.ts"
import type { Cronqueue } from "../../services/cronqueue.ts"
import type { ClaimedJob } from "../../services/queue/claim/claim.ts"
import type { Report } from "../../services/queue/finish/ending.ts"
import * as Entitlements from "../../services/people/entitlements.ts"
import { makeAcknowledge } from "./acknowledge.ts"
import { ActiveRun } from "./active-run.ts"
import { bindHandlers } from "./bound-handlers.ts"
import { judge } from "./judge.ts"
import type { Worker } from "./worker.ts"

const defaultTimeoutMs = 600_000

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

const callHandler = (run: ActiveRun, payload: unknown): Effect.Effect<Report, unknown> => {
  const started = run.handler.handle(payload, run)
  const effect = Effect.isEffect(started)
    ? started
    : Effect.tryPromise({ try: () => Promise.resolve(started), catch: (thrown) => thrown })
  return Effect.flatMap(effect, (value) => run.success(value))
}

const inSpan = <A, E, R>({ job }: ActiveRun, effect: Effect.Effect<A, E, R>) =>
  Effect.withSpan(effect, `run ${job.type}`, {
    kind: "consumer",
    root: true,
    attributes: { "job.id": job.id, "job.type": job.type, "job.tenant": job.tenant ?? "", "job.attempt": job.attempt },
    links: job.meta.trace === undefined ? [] : [{ span: Tracer.externalSpan(job.meta.trace), attributes: {} }],
  })

/** Gives the function that starts a claimed job. Each run is a root fiber, and outlives the Dispatcher. */
export const makeRunner = Effect.fnUntraced(function* (worker: Worker) {
  const handlers = yield* bindHandlers(worker.host)
  const fork = Effect.runForkWith(yield* Effect.context<Cronqueue>())
  const acknowledge = yield* makeAcknowledge(worker)
  const { bus } = worker.engine

  return (job: ClaimedJob, onEnd: (job: ClaimedJob, runMs: number) => void): void => {
    const handler = handlers.get(job.type)!
    const run = new ActiveRun(job, handler, worker)
    let decoded: Option.Option<unknown> = Option.none()
    let timeoutMs = defaultTimeoutMs
    let timer: Fiber.Fiber<void> | undefined
    let wentAsync = false

    // Only a handler that waits needs a timer, which costs as much as the rest of a quick job.
    const startTimer = (payload: unknown) => {
      const watch = Effect.gen(function* () {
        timeoutMs = Duration.toMillis(handler.timeout(payload))
        const left = () => run.startedAt + timeoutMs + run.extensionMs - worker.now()
        while (left() > 0) yield* Effect.sleep(Math.ceil(left()))
      })
      timer = fork(Effect.catchDefect(watch, () => Effect.sleep(timeoutMs)))
      timer.addObserver((exit) => Exit.isSuccess(exit) && run.stop("timeout"))
    }

    const withPayload = (payload: unknown) => {
      decoded = Option.some(payload)
      if (wentAsync) startTimer(payload)
      const { feature } = job.meta
      return feature === undefined
        ? callHandler(run, payload)
        : Effect.flatMap(requireEntitlement(run, feature), () => callHandler(run, payload))
    }

    const { payloadCodec } = handler.definition
    const body = Effect.suspend(() =>
      payloadCodec === undefined
        ? withPayload(job.payload)
        : Effect.matchEffect(payloadCodec.decode(job.payload), { onFailure: invalidPayload, onSuccess: withPayload }),
    )

    const leave = (report: Report) => {
      worker.runs.delete(run)
      worker.unshown.delete(run)
      onEnd(job, report.endedAt - report.startedAt)
      if (run.committed === undefined) worker.report(report)
      else acknowledge([report], [report])
      worker.changed()
    }

    worker.runs.add(run)
    if (bus.isObserved("RunStarted")) {
      bus.publishUnsafe({ _tag: "RunStarted", id: job.id, type: job.type, tenant: job.tenant, attempt: job.attempt })
    }
    const fiber = Effect.runForkWith(handler.contextFor(run))(handler.traced ? inSpan(run, body) : body)
    run.fiber = fiber
    if (fiber.pollUnsafe() === undefined) {
      wentAsync = true
      if (run.stopReason !== undefined) fiber.interruptUnsafe()
      else if (Option.isSome(decoded)) startTimer(decoded.value)
    }
    fiber.addObserver((exit) => {
      timer?.interruptUnsafe()
      run.returned = run.stopReason === undefined
      if (Exit.isSuccess(exit)) leave(exit.value)
      else if (run.committed !== undefined) leave(run.committed)
      else fork(Effect.map(judge(run, exit.cause, timeoutMs), leave))
    })
  }
})

export type Runner = Effect.Success<ReturnType<typeof makeRunner>>
