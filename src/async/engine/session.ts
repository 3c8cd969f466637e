import { Cause, Context, Deferred, Effect, Exit, Layer, Logger, type LogLevel, References, Scope } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { messageOf } from "../../domain/failure.ts"
import type { Cronqueue } from "../../services/cronqueue.ts"
import { QueueError } from "../face/errors.ts"
import type { InstanceOptions } from "../face/queue.ts"
import { withPlainErrors } from "./errors.ts"

type Log = NonNullable<InstanceOptions["log"]>

const levels: Partial<Record<LogLevel.LogLevel, Parameters<Log>[0]>> = {
  Trace: "debug",
  Debug: "debug",
  Warn: "warn",
  Error: "error",
  Fatal: "error",
}

const loggerOf = (log: Log) =>
  Logger.make<unknown, void>(({ message, logLevel, cause, fiber }) => {
    const parts: ReadonlyArray<unknown> = Array.isArray(message) ? message : [message]
    const fields = { ...fiber.getRef(References.CurrentLogAnnotations) }
    if (cause.reasons.length > 0) fields["cause"] = Cause.pretty(cause)
    log(levels[logLevel] ?? "info", parts.map(messageOf).join(" "), fields)
  })

const closed = () => new QueueError("QueueClosed", "The queue has been closed. Connect again.")

const build = <A, R>(layer: Layer.Layer<A, unknown, R>, scope: Scope.Closeable, base: Context.Context<R>) =>
  Layer.buildWithScope(layer, scope).pipe(
    Effect.map((built) => Context.merge(base, built)),
    Effect.onError((cause) => Scope.close(scope, Exit.failCause(cause))),
    Effect.runPromiseWith(base),
    withPlainErrors,
  )

/** The life of one queue: a database with a client on it, then perhaps a worker, whose services replace the client's. */
export class Session<Services = never> {
  /** Closed after the worker has stopped. */
  readonly scope: Scope.Closeable
  readonly #base: Context.Context<SqlClient>
  readonly #closed = Deferred.makeUnsafe<never, QueueError>()
  #context: Context.Context<Services | Cronqueue | SqlClient>
  #worker: { readonly scope: Scope.Closeable; readonly started: Promise<unknown> } | undefined
  #closing: Promise<void> | undefined

  private constructor(scope: Scope.Closeable, base: Context.Context<SqlClient>, context: Session<Services>["context"]) {
    this.scope = scope
    this.#base = base
    this.#context = context
  }

  static async open<Services>(
    database: Layer.Layer<SqlClient, unknown>,
    client: Layer.Layer<Services | Cronqueue, unknown, SqlClient>,
    { log }: InstanceOptions,
  ): Promise<Session<Services>> {
    const scope = Scope.makeUnsafe()
    const logging = log === undefined ? Layer.empty : Logger.layer([loggerOf(log)])
    const base = await build(Layer.provideMerge(database, logging), scope, Context.empty())
    return new Session<Services>(scope, base, await build(client, scope, base))
  }

  get context(): Context.Context<Services | Cronqueue | SqlClient> {
    return this.#context
  }

  get sql(): SqlClient {
    return Context.get(this.#base, SqlClient)
  }

  get isClosed(): boolean {
    return Deferred.isDoneUnsafe(this.#closed)
  }

  /** `operation` is a function, so that what it throws becomes a rejection too. */
  run<A>(operation: () => Effect.Effect<A, unknown, Services | Cronqueue>): Promise<A> {
    if (this.isClosed) return Promise.reject(closed())
    return withPlainErrors(Effect.runPromiseWith(this.#context)(Effect.suspend(operation)))
  }

  /** Ends a long wait when the signal aborts or the queue closes. */
  untilStopped<A, E, R>(
    waiting: Effect.Effect<A, E, R>,
    signal: AbortSignal | undefined,
  ): Effect.Effect<A, unknown, R> {
    const aborted = Effect.callback<never, unknown>((resume, stop) => {
      const fail = () => resume(Effect.fail(signal?.reason))
      if (signal?.aborted) fail()
      signal?.addEventListener("abort", fail, { signal: stop })
    })
    return Effect.raceAllFirst([Deferred.await(this.#closed), ...(signal ? [aborted] : []), waiting])
  }

  async work(engine: () => Layer.Layer<Services | Cronqueue, unknown, SqlClient>): Promise<void> {
    if (this.#closing !== undefined) throw closed()
    if (this.#worker !== undefined) {
      throw new QueueError("AlreadyWorking", "work has been called before. Give it all the handlers in one call.")
    }
    const scope = Scope.makeUnsafe()
    const started = build(Layer.suspend(engine), scope, this.#base)
    this.#worker = { scope, started }
    try {
      this.#context = await started
    } catch (error) {
      this.#worker = undefined
      throw error
    }
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#stop())
  }

  /** Handlers that are still running may use the queue until they have ended. */
  async #stop() {
    const close = (scope: Scope.Closeable) => Effect.runPromiseWith(this.#base)(Scope.close(scope, Exit.void))
    const worker = this.#worker
    try {
      if (worker !== undefined) await Promise.allSettled([worker.started]).then(() => close(worker.scope))
    } finally {
      Deferred.doneUnsafe(this.#closed, Effect.fail(closed()))
      await close(this.scope)
    }
  }
}
