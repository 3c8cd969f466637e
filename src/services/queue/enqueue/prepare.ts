import { Duration, Effect, Result } from "effect"
import { InvalidJob } from "../../../domain/errors.ts"
import type { JobDefinition } from "../../../domain/job-definition.ts"
import { namesRefs, type Parent, resolveParents } from "../../../domain/job-graph.ts"
import { asParsed, boundedJson, type InternalRequest, requestProblem } from "../../../domain/job-request.ts"
import { limits } from "../../../domain/limits.ts"
import type { JobMeta } from "../../../domain/outcome.ts"
import type { Registrations } from "../../registry.ts"

/** A checked job, in the form that `cronqueue.add_jobs` takes. */
export interface PreparedJob {
  readonly type: string
  readonly definition: JobDefinition | undefined
  readonly tenant: string
  readonly payload: string
  /** Undefined for a job with nothing but a tenant and a payload, which takes the fastest path. */
  readonly options: RowOptions | undefined
}

interface RowOptions {
  readonly key: string | undefined
  readonly replace: true | undefined
  readonly maxWaitMs: number | undefined
  readonly at: Date | undefined
  readonly delayMs: number | undefined
  readonly priority: number | undefined
  readonly batch: number | undefined
  readonly parent: number | undefined
  readonly schedule: number | undefined
  readonly expiresAt: Date | undefined
  readonly after: ReadonlyArray<Parent> | undefined
  readonly afterAnyEnd: true | undefined
  readonly meta: JobMeta | undefined
}

/** Where jobs come from: the run that enqueues them, and the span. */
export interface Origin {
  readonly parent?: { readonly id: number; readonly batchId: number | null } | undefined
  readonly trace?: JobMeta["trace"]
}

const millisOf = (delay: Duration.Input | undefined) =>
  delay === undefined ? undefined : Math.max(0, Duration.toMillis(delay))

const rowOptions = (
  request: InternalRequest,
  { parent, trace }: Origin,
  parents: ReadonlyArray<Parent> | undefined,
): RowOptions | undefined => {
  const { key, at, delay, priority, user, feature, batch, schedule, sequence } = request
  const after = parents?.length ? parents : undefined
  const notify = request.notify || undefined
  const hasMeta = (user ?? feature ?? notify ?? schedule ?? trace ?? sequence ?? after) !== undefined
  if (!hasMeta && (key ?? at ?? delay ?? priority ?? batch ?? parent) === undefined) return undefined
  const from = schedule === undefined ? parent : undefined
  return {
    key,
    replace: request.replace || undefined,
    maxWaitMs: millisOf(request.maxWait),
    at,
    delayMs: millisOf(delay),
    priority,
    batch: batch ?? from?.batchId ?? undefined,
    parent: from?.id,
    schedule: schedule?.id,
    expiresAt: schedule?.expiresAt ?? undefined,
    after,
    afterAnyEnd: request.afterAnyEnd || undefined,
    meta: hasMeta ? { user, feature, notify, slot: schedule?.slot, trace, sequence, after: after && true } : undefined,
  }
}

const oneLine = (text: string) => text.replace(/\s*\n\s*/g, " ").slice(0, 500)

/** Checks and encodes requests. The first bad one refuses them all. */
export const prepareJobs = Effect.fnUntraced(function* (
  requests: ReadonlyArray<InternalRequest>,
  registry: Registrations,
  origin: Origin,
): Effect.fn.Return<Array<PreparedJob>, InvalidJob> {
  const prepared: Array<PreparedJob> = []
  const refuse = (problem: string, index = prepared.length, more?: { readonly cause: unknown }) =>
    new InvalidJob({ type: requests[index]!.type, problem, index: requests.length > 1 ? index : undefined, ...more })

  for (let index = 0; index < requests.length; index++) {
    const problem = requestProblem(requests[index]!)
    if (problem !== undefined) return yield* refuse(problem, index)
  }
  const graph = requests.some(({ after }) => after !== undefined) ? resolveParents(requests) : Result.succeed([])
  if (Result.isFailure(graph)) return yield* refuse(graph.failure.problem, graph.failure.index)
  // Jobs that name each other go to the database in one statement.
  let bytesLeft = requests.some(namesRefs) ? limits.graphBytes : Infinity

  for (const request of requests) {
    const { type } = request
    const known = registry.types.get(type)
    const codec = (request.definition ?? known)?.payloadCodec
    let payload = request.definition === undefined && request.payload === undefined ? {} : request.payload
    // A schedule's payload was checked when its source was read, and a bad one must not stop other slots.
    if (codec !== undefined && (request.definition !== undefined || request.schedule === undefined)) {
      const parsed = request.definition === undefined ? asParsed(payload) : undefined
      if (parsed?._tag === "Failure") return yield* refuse(`its payload ${parsed.failure}`)
      const checked = yield* Effect.result(
        parsed !== undefined ? Effect.as(codec.decode(parsed.success), payload) : codec.encode(payload),
      )
      if (Result.isFailure(checked)) {
        const problem = `its payload does not fit the type's Schema. ${oneLine(checked.failure.message)}`
        return yield* refuse(problem, prepared.length, { cause: checked.failure })
      }
      payload = checked.success
    }
    const json = boundedJson(payload)
    if (Result.isFailure(json)) return yield* refuse(`its payload ${json.failure}`)
    if (bytesLeft !== Infinity) bytesLeft -= Buffer.byteLength(json.success)
    if (bytesLeft < 0) {
      return yield* refuse(
        `the payloads of its graph pass the limit of ${limits.graphBytes} bytes. Enqueue it in parts.`,
      )
    }

    prepared.push({
      type,
      definition: known ?? request.definition,
      tenant: request.tenant ?? "",
      payload: json.success,
      options: rowOptions(request, origin, graph.success[prepared.length]),
    })
  }
  return prepared
})
