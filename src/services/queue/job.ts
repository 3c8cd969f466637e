import { type Context, Duration, Effect, Layer, type Schema } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { InvalidJob, InvalidSetting, JobDidNotSucceed, JobError, JobNotFound } from "../../domain/errors.ts"
import type { JobDefinition, JobPolicy } from "../../domain/job-definition.ts"
import { checkCallSize } from "../../domain/setting-checks.ts"
import type { Enqueued, EnqueueOptions, JobRequest } from "../../domain/job-request.ts"
import type { ErrorClass } from "../../domain/retry.ts"
import type { Cronqueue } from "../cronqueue.ts"
import { type CallSize, Faking, type JobInCall, Precedence, type RegisteredHandler, type Run } from "../handler.ts"
import { codecOf } from "./codec.ts"
import { awaitResult } from "./history/await.ts"
import { insertJobs } from "./enqueue/enqueue.ts"
import { timeoutOf } from "./timeout.ts"
import { Registry } from "../registry.ts"

/** What defines a job type. */
export interface JobOptions<Payload, Result, Tag extends string, Failure = never> extends JobPolicy {
  /** Checked at enqueue and again before the handler. Dates, bigints and the like survive. Default: any JSON. */
  readonly payload?: Schema.Codec<Payload, unknown> | undefined
  /** Default: any JSON. */
  readonly result?: Schema.Codec<Result, unknown> | undefined
  /** The class of each tagged error that the handler can fail with. A missing tag does not compile. */
  readonly errors?: Readonly<Record<Tag, ErrorClass>> | undefined
  /** The errors that `await` fails with, typed. One that fits is stored with its fields, so keep secrets out of them. */
  readonly error?: Schema.Codec<Failure, unknown> | undefined
  /** For one attempt. Default 600 seconds. */
  readonly timeout?: Duration.Input | ((payload: NoInfer<Payload>) => Duration.Input) | undefined
}

/** Runs one job, as an Effect or as an async function. */
export type Handler<Payload, Result, E, R> = (
  payload: Payload,
  run: Run<Result>,
) => Effect.Effect<Result, E, R> | PromiseLike<Result>

/** No function is of this type, so the compiler prints it where a handler has errors that are not mapped. */
type MissingClass<Unmapped> = [Unmapped] extends [never]
  ? unknown
  : Unmapped extends { readonly _tag: infer Missing extends string }
    ? `Add ${Missing} to 'errors' in Job.make, as transient, permanent or other`
    : "Fail with a JobError, or with a tagged error that is in 'errors' in Job.make"

/** A kind of work: its name, its payload and how it is run. */
export interface JobType<
  in out Payload = unknown,
  in out Result = unknown,
  in out Tag extends string = never,
  out Failure = never,
> extends JobDefinition {
  /**
   * The handler, as a Layer that requires whatever the handler does.
   * With `fallback`, another handler for the same name replaces it rather than clashing with it.
   */
  toLayer<E extends { readonly _tag: Tag } | JobError = never, R = never>(
    handler: Handler<Payload, Result, E, R>,
    options?: { readonly fallback?: boolean | undefined },
  ): Layer.Layer<never, never, Registry | R>
  /** Accepts nothing more than the form above. It is here for the compiler's message about an error with no class. */
  toLayer<E = never, R = never>(
    handler: Handler<Payload, Result, E, R> & MissingClass<Exclude<E, { readonly _tag: Tag } | JobError>>,
    options?: { readonly fallback?: boolean | undefined },
  ): Layer.Layer<never, never, Registry | R>
  /**
   * A handler that takes up to `size` jobs in one call, which uses one slot. The first job waits for the rest for at
   * most `wait`, by default not at all. Each job keeps its own outcome, retries and history.
   */
  toLayerMany<R = never>(
    options: { readonly size: number; readonly wait?: Duration.Input | undefined },
    handler: (
      jobs: ReadonlyArray<JobInCall<Payload, Result, { readonly _tag: Tag } | JobError | Error>>,
    ) => Effect.Effect<void, { readonly _tag: Tag } | JobError, R> | PromiseLike<void>,
  ): Layer.Layer<never, InvalidSetting, Registry | R>
  /** Joins the open transaction, if any. Inside a handler, the new job records its parent and joins its batch. */
  enqueue(payload: Payload, options?: EnqueueOptions): Effect.Effect<Enqueued, InvalidJob | SqlError, Cronqueue>
  /** All or nothing. The results are in the order of the jobs. */
  enqueueMany(
    jobs: ReadonlyArray<{ readonly payload: Payload } & EnqueueOptions>,
  ): Effect.Effect<ReadonlyArray<Enqueued>, InvalidJob | SqlError, Cronqueue>
  /** A job that is not enqueued yet: a batch's item or a follow-up. */
  request(payload: Payload, options?: EnqueueOptions): JobRequest
  /** Waits until the job has ended, on whichever instance, and gives its result. Another type's job is not found. */
  await(id: number): Effect.Effect<Result, Failure | JobDidNotSucceed | JobNotFound | SqlError, Cronqueue>
}

/** Gives a definition the methods of a job type. */
export const typeOf = <Payload, Result, Tag extends string, Failure>(
  definition: JobDefinition,
  timeout: JobOptions<Payload, Result, Tag>["timeout"],
): JobType<Payload, Result, Tag, Failure> => {
  const { name } = definition
  const request = (payload: Payload, more?: EnqueueOptions): JobRequest => ({
    ...more,
    type: name,
    payload,
    definition,
  })

  const register = Effect.fnUntraced(function* (
    handle: unknown,
    context: Context.Context<never>,
    fallback: boolean,
    many?: CallSize,
  ) {
    const registry = yield* Registry
    const warn = (problem: string) =>
      Effect.runForkWith(context)(
        Effect.logWarning(`For one of its jobs, the timeout of the job type "${name}" ${problem}`),
      )
    registry.addHandler({
      definition,
      precedence: (yield* Faking) ? Precedence.fake : fallback ? Precedence.fallback : Precedence.normal,
      context,
      many,
      // The engine passes only what this type's codec has decoded, and runs the handler in `context`.
      timeoutMs: timeoutOf<Payload>(timeout, warn) as RegisteredHandler["timeoutMs"],
      handle: handle as RegisteredHandler["handle"],
    })
  })

  return {
    ...definition,
    toLayer: (handler: unknown, how?: { readonly fallback?: boolean | undefined }) =>
      Layer.effectDiscard(
        Effect.flatMap(Effect.context(), (context) => register(handler, context, how?.fallback === true)),
      ),
    toLayerMany: ({ size, wait = 0 }, handler) =>
      Layer.effectDiscard(
        Effect.gen(function* () {
          const invalid = checkCallSize(name, size, wait)
          if (invalid !== undefined) return yield* invalid
          yield* register(handler, yield* Effect.context(), false, { size, waitMs: Duration.toMillis(wait) })
        }),
      ),
    enqueue: (payload, more) => Effect.map(insertJobs([request(payload, more)]), (enqueued) => enqueued[0]!),
    enqueueMany: (jobs) => insertJobs(jobs.map((job) => ({ ...job, type: name, definition }))),
    request,
    // The type's own codecs have decoded the result or the error.
    await: (id) => awaitResult(definition, id) as Effect.Effect<Result, Failure, Cronqueue>,
  }
}

/** Defines a job type. The name is stored with each job, so keep it stable. */
export const make = <Payload = unknown, Result = unknown, const Tag extends string = never, Failure = never>(
  name: string,
  options: JobOptions<Payload, Result, Tag, Failure> = {},
): JobType<Payload, Result, Tag, Failure> => {
  const codecs = {
    payloadCodec: codecOf(options.payload),
    resultCodec: codecOf(options.result),
    errorCodec: codecOf(options.error),
  }
  return typeOf({ name, options, ...codecs }, options.timeout)
}

/** Makes a type known, with its defaults and limits, on an instance that has no handler for it. */
export const declare = (type: JobDefinition): Layer.Layer<never, never, Registry> =>
  Layer.effectDiscard(Registry.use((registry) => Effect.sync(() => registry.declare(type))))
