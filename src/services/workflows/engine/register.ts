import { Context, type Duration, Effect, Layer, Option, Schema } from "effect"
import type * as DurableDeferred from "effect/workflow/DurableDeferred"
import type * as Workflow from "effect/workflow/Workflow"
import type { JobPolicy } from "../../../domain/job-definition.ts"
import { messageOfCause } from "../../../domain/failure.ts"
import { jobTypeOf } from "../../../domain/workflows.ts"
import { skipIfOnlyReading } from "../../database/read-only.ts"
import * as Job from "../../queue/job.ts"
import { Registry } from "../../registry.ts"
import { publishedSchema, publishWorkflow, WorkflowKind } from "../catalog.ts"
import { decodePayload, withoutServices } from "./codecs.ts"
import { type Implementation, runExecution } from "./run.ts"

/** How a workflow's executions are run. Concurrency and rates count runs, so a waiting execution uses up neither.
 * `attempts` and `retry` are for a run that times out or cannot go on, and not for an activity's own errors. */
export interface WorkflowPolicy extends Pick<
  JobPolicy,
  | "priority"
  | "switch"
  | "concurrency"
  | "limitKey"
  | "rate"
  | "notify"
  | "attempts"
  | "retry"
  | "onFailure"
  | "haltSequence"
> {
  /** For one activity. Default 600 seconds. One that takes longer is interrupted and tried once more. */
  readonly timeout?: Duration.Input | undefined
}

/** Annotates a workflow: `Order.annotate(Workflows.Policy, { priority: 5, concurrency: { perTenant: 2 } })`. */
export const Policy: Context.Reference<WorkflowPolicy> = Context.Reference("cronqueue/WorkflowPolicy", {
  defaultValue: () => ({}),
})

/**
 * Annotates a workflow with the deferreds that it can be sent: `Order.annotate(Workflows.Signals, [Shipped])`.
 * A mistyped name or a wrong value is then refused, even before an execution waits for that signal.
 */
export const Signals = Context.Reference<ReadonlyArray<DurableDeferred.Any> | undefined>("cronqueue/WorkflowSignals", {
  defaultValue: () => undefined,
})

/**
 * The job type whose jobs start and run a workflow: for a schedule's source, a batch's items, a sequence or a graph.
 * Its result is the workflow's.
 */
export const job = <W extends Workflow.Any>(
  workflow: W,
): Job.JobType<W["payloadSchema"]["Type"], W["successSchema"]["Type"]> =>
  Job.make(jobTypeOf(workflow._tag), {
    ...Context.get(workflow.annotations, Policy),
    payload: withoutServices<W["payloadSchema"]["Type"]>(workflow.payloadSchema),
    result: withoutServices<W["successSchema"]["Type"]>(workflow.successSchema),
  })

export const register = Effect.fnUntraced(function* (implementation: Implementation) {
  const { workflow } = implementation
  const name = workflow._tag
  const registry = Option.getOrUndefined(yield* Effect.serviceOption(Registry))
  if (registry === undefined) {
    return yield* Effect.die(
      new Error(`The workflow "${name}" would never run. Make its Layer a part of the app that Engine.layer is given.`),
    )
  }
  const context = yield* Effect.context<never>()
  const signals = Context.get(workflow.annotations, Signals) as ReadonlyArray<DurableDeferred.AnyWithProps> | undefined
  const decoderOf = ({ successSchema }: DurableDeferred.AnyWithProps) => {
    const decode = Schema.decodeUnknownEffect(Schema.toCodecJson(successSchema as Schema.Codec<unknown>))
    return (value: unknown) => Effect.provideContext(decode(value), context)
  }
  yield* registry.add(WorkflowKind, name, {
    keyOf: (json) =>
      Effect.flatMap(decodePayload(workflow, json), (payload) => workflow.executionId(payload)).pipe(
        // The idempotency key is the user's function, and may throw at a payload that it did not expect.
        Effect.catchCause((cause) => Effect.fail({ message: messageOfCause(cause) })),
        Effect.provideContext(context),
      ),
    signals: signals && new Map(signals.map((signal) => [signal.name, decoderOf(signal)])),
  })
  // A run gives its result as JSON, so the handler's own type must not encode it again.
  const handler = Job.make(jobTypeOf(name), {
    ...Context.get(workflow.annotations, Policy),
    payload: withoutServices<object>(workflow.payloadSchema),
  }).toLayer((payload, run) => runExecution(implementation, payload, run))
  yield* Effect.provideService(Layer.build(handler), Registry, registry)
  yield* publishWorkflow({
    name,
    payloadSchema: publishedSchema(workflow.payloadSchema),
    signals: signals
      ? Object.fromEntries(signals.map((signal) => [signal.name, publishedSchema(signal.successSchema)]))
      : null,
  }).pipe(skipIfOnlyReading, Effect.orDie)
})
