import { Clock, Context, Deferred, Effect, type Fiber, Latch, Option } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { WorkflowInstance } from "effect/workflow/WorkflowEngine"
import { JobError } from "../../../domain/errors.ts"
import { messageOf } from "../../../domain/failure.ts"
import { type StepIdentity, stepNameProblem } from "../../../domain/workflows.ts"
import { Cronqueue, type EngineParts } from "../../cronqueue.ts"
import { troubleOf } from "../../database/errors.ts"
import type { Run, RunInProgress } from "../../handler.ts"
import type { History } from "./history.ts"
import { type Answer, ask, askInTransaction, type Reply, type Request } from "./journal.ts"

type Instance = WorkflowInstance["Service"]

/** How long a new step in a forked fiber waits for the replay to catch up, before the code counts as changed. */
const replayPatience = "10 seconds"

const named = ({ kind, name }: StepIdentity) => `the ${kind} "${name}"`

/** Its class allows more attempts, so during a deploy an instance with the right code can still take the execution. */
export const codeChanged = (problem: string) =>
  new JobError({
    class: "transient",
    code: "WorkflowChanged",
    message:
      `The workflow's code no longer matches this execution: ${problem} Deploy code that does, using ` +
      `Workflows.changed, and retry it. Or retry it with --accept-changes, or cancel it with --no-compensation.`,
  })

export const storageFailed = (error: SqlError) =>
  new JobError({
    class: troubleOf(error) === "refusal" ? "permanent" : "transient",
    code: "SqlError",
    message: messageOf(error),
    cause: error,
  })

export const lostItsJob = () =>
  new JobError({ class: "transient", code: "RunFenced", message: "This run no longer owns its execution." })

/** One run of an execution's job. It replays the stored steps, and goes on until the workflow ends or has to wait. */
export class Turn {
  readonly run: Run & RunInProgress
  readonly instance: Instance
  readonly history: History
  readonly host: EngineParts
  readonly #context: Context.Context<never>
  /** The fiber that runs the workflow's code, once it does. */
  body: Fiber.Fiber<unknown, unknown> | undefined
  /** The code has ended, and its compensations and finalizers run. */
  closing = false
  hadFinalizers = false
  cancel: Answer["cancel"]
  /** The keys of the steps that the code has stopped at, with the name of the deferred where it is one. */
  readonly parked = new Map<string, string | undefined>()
  /** Completed when the run cannot go on, for a cause that must not become the workflow's result. */
  readonly halted = Deferred.makeUnsafe<never, JobError>()
  /** Open while no activity runs and no step is being stored. */
  readonly idle = Latch.makeUnsafe(true)
  /** Opened when the stored steps may have changed, or a new timer has been set. */
  readonly stale: Latch.Latch
  readonly #listeners = new Map<string, Latch.Latch>()
  readonly #unanswered = new Set<Reply>()
  #busy = 0
  #lastStepAt: number

  constructor(
    parts: Pick<Turn, "run" | "instance" | "history" | "stale" | "cancel">,
    context: Context.Context<Cronqueue>,
  ) {
    this.run = parts.run
    this.instance = parts.instance
    this.history = parts.history
    this.stale = parts.stale
    this.cancel = parts.cancel
    this.#context = context
    this.host = Context.get(context, Cronqueue)
    this.#lastStepAt = this.now()
  }

  now(): number {
    return Number(Context.get(this.#context, Clock.Clock).monotonicTimeNanosUnsafe()) / 1e6
  }

  /** A cancel has come, and the code has not been stopped yet. */
  get isCancelling(): boolean {
    return Boolean(this.cancel) && !this.closing
  }

  /** The steps that the code has stopped at, less the losers of the races that have been decided. */
  get awaiting(): Array<string> {
    const { awaitedDeferreds } = this.instance
    return [...this.parked].flatMap(([key, name]) => (name === undefined || awaitedDeferreds.has(name) ? key : []))
  }

  /** A compensation has had to wait, so the run suspends and starts no more of them. */
  get waitsInCompensation(): boolean {
    return this.closing && this.instance.suspended && this.awaiting.length > 0
  }

  get isWaiting(): boolean {
    return this.#listeners.size > 0
  }

  /** Ends the run with no result and no compensation. The calling fiber waits here until it is interrupted. */
  halt(error: JobError): Effect.Effect<never> {
    return Effect.suspend(() => {
      this.instance.abandoned = true
      Deferred.doneUnsafe(this.halted, Effect.fail(error))
      return Effect.interruptible(Effect.never)
    })
  }

  /** The latch that opens when there may be news of a step. */
  listen(key: string): Latch.Latch {
    const latch = this.#listeners.get(key) ?? Latch.makeUnsafe()
    this.#listeners.set(key, latch)
    return latch
  }

  tell(key: string | undefined): void {
    if (key === undefined) return
    const latch = this.#listeners.get(key)
    this.#listeners.delete(key)
    latch?.openUnsafe()
  }

  whileBusy<A, E, R>(work: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> {
    return Effect.acquireUseRelease(
      Effect.sync(() => this.#busy++ === 0 && this.idle.closeUnsafe()),
      () => work,
      () => Effect.sync(() => --this.#busy === 0 && this.idle.openUnsafe()),
    )
  }

  get isBusy(): boolean {
    return this.#busy > 0
  }

  /** The job's timeout counts from the last step that ended, so it limits a step and not the whole workflow. */
  restartTimeout(): void {
    const now = this.now()
    this.run.extendTimeout(Math.max(0, now - this.#lastStepAt))
    this.#lastStepAt = now
  }

  /** The request is on its way once this returns, whatever becomes of the fiber that made it. */
  post(request: Request): Effect.Effect<Answer> {
    const reply = ask(this.run, this.#context, request)
    this.#unanswered.add(reply)
    return Effect.interruptible(Deferred.await(reply)).pipe(
      Effect.tap(() => Effect.sync(() => this.#unanswered.delete(reply))),
      (answering) => this.#take(answering, request),
    )
  }

  /** Inside a transaction, the request joins it. On the embedded database any other way would wait for ever. */
  ask(request: Request): Effect.Effect<Answer> {
    return Effect.flatMap(Effect.serviceOption(this.host.sql.transactionService), (open) =>
      Option.isNone(open)
        ? this.post(request)
        : this.#take(Effect.provideService(askInTransaction(this.run, request), Cronqueue, this.host), request),
    )
  }

  #take(answering: Effect.Effect<Answer | null, SqlError>, request: Request): Effect.Effect<Answer> {
    return Effect.matchEffect(answering, {
      onFailure: (error) => this.halt(storageFailed(error)),
      onSuccess: (answer) => {
        if (answer === null) return this.halt(lostItsJob())
        this.cancel = answer.cancel ?? this.cancel
        for (const step of answer.steps ?? []) {
          // Answers can overtake each other, and an ended step stays ended unless its value has been turned down.
          if (this.history.get(step.key)?.exit !== undefined && step.exit === undefined && request._tag !== "TurnDown")
            continue
          this.history.put(step)
          if (step.exit !== undefined) this.tell(step.key)
        }
        return Effect.succeed(answer)
      },
    })
  }

  /** Waits for the requests whose fibers were interrupted, so that a step that has ended is stored before the run ends. */
  readonly flush = Effect.suspend(() =>
    Effect.forEach([...this.#unanswered], (reply) => Effect.ignore(Deferred.await(reply)), { discard: true }),
  )

  giveUpRequests(): void {
    for (const reply of this.#unanswered) Deferred.doneUnsafe(reply, Effect.succeed(null))
  }

  /**
   * Comes before a step that no run has taken. It halts the run if the code has changed, and dies past a limit.
   * Gives whether the step is an ordered one.
   */
  admit(step: StepIdentity): Effect.Effect<true | undefined> {
    return Effect.withFiber((fiber) => {
      const { history, instance } = this
      if (instance.abandoned) return Effect.interrupt
      const badName = stepNameProblem(step.name)
      if (badName !== undefined) return Effect.die(new RangeError(`A workflow's ${step.kind} ${badName}`))
      // Compensations have to run, however long the history is.
      if (this.closing) return Effect.undefined
      // A step that is taken while the code unwinds for a suspension will not be there on the way forward.
      const isOrdered = fiber === this.body && !instance.suspended
      const changed = Effect.suspend(() =>
        this.halt(
          codeChanged(`it comes to ${named(step)} where the execution had ${named(history.expected ?? step)}.`),
        ),
      )
      if (history.expected === undefined) {
        const limitProblem = history.begin(step.key)
        return limitProblem ? Effect.die(new RangeError(limitProblem)) : Effect.succeed(isOrdered || undefined)
      }
      if (fiber === this.body) return isOrdered ? changed : Effect.undefined
      // This may be a race's loser, which the replay is about to interrupt again, or a fiber that runs beside it.
      return Effect.as(
        Effect.timeoutOrElse(history.caughtUp.await, { duration: replayPatience, orElse: () => changed }),
        undefined,
      )
    })
  }

  /** Halts the run if the code has ended without passing every ordered step. */
  readonly checkReplayed: Effect.Effect<void> = Effect.suspend(() => {
    const { expected } = this.history
    return expected ? this.halt(codeChanged(`it ends where the execution had ${named(expected)}.`)) : Effect.void
  })
}

/** The turn whose workflow the fiber belongs to. */
export const CurrentTurn = Context.Reference<Turn | undefined>("cronqueue/CurrentTurn", {
  defaultValue: () => undefined,
})

export const InsideActivity = Context.Reference<boolean>("cronqueue/InsideActivity", { defaultValue: () => false })

export const currentTurn: Effect.Effect<Turn> = Effect.flatMap(CurrentTurn, (turn) =>
  turn === undefined
    ? Effect.die(new Error("This can only be used inside a workflow that cronqueue runs."))
    : Effect.succeed(turn),
)
