import { Duration, Option, Result } from "effect"
import type { JobDefinition } from "./job-definition.ts"
import { isMark, unmarkNumbers } from "./json/exact.ts"
import { firstTooLongNumber, mayHaveHugeNumber, tooLongProblem } from "./json/numbers.ts"
import { limits } from "./limits.ts"
import type { SlotMeta } from "./outcome.ts"
import { isStorable, storableJson } from "./text.ts"

/** How one job is enqueued. */
export interface EnqueueOptions {
  /** Whose job it is. Tenants take turns; without one the job is global. */
  readonly tenant?: string | null | undefined
  /** Allows one unfinished job for this type, tenant and key. A second enqueue returns the first. */
  readonly key?: string | undefined
  /** With `key`: this payload and time replace the first job's, which runs again if it is running. */
  readonly replace?: boolean | undefined
  /** With `replace`: however often it is replaced, it is due at most this long after the first of those enqueues. */
  readonly maxWait?: Duration.Input | undefined
  /** Not before this time. */
  readonly at?: Date | undefined
  /** Not before this long from now, by the database's clock. */
  readonly delay?: Duration.Input | undefined
  /** Higher runs first. Default: the job type's. */
  readonly priority?: number | undefined
  /** Who asked for it. */
  readonly user?: string | undefined
  /** It runs only if `user` is entitled to this feature when it starts. */
  readonly feature?: string | undefined
  /** The id of an unfinished batch to join. */
  readonly batch?: number | undefined
  /** Mails the outcome to this address or, with `true`, to the people whom the job concerns. */
  readonly notify?: boolean | string | undefined
  /** A tenant's jobs with the same sequence run one at a time, in the order in which they were enqueued. */
  readonly sequence?: string | undefined
  /**
   * It is `blocked` until these jobs have succeeded, and `skipped` if one of them ends otherwise.
   * Each is a job's id, or the `ref` of a job in the same call.
   */
  readonly after?: ReadonlyArray<number | string> | undefined
  /** With `after`: it runs once those jobs have ended, however they did. */
  readonly afterAnyEnd?: boolean | undefined
  /** A name by which other jobs of the same call can have it in their `after`. It is not stored. */
  readonly ref?: string | undefined
}

/** A job to be enqueued. */
export interface JobRequest extends EnqueueOptions {
  readonly type: string
  readonly payload?: unknown
  /** Set by a job type's `request`, whose payload is a value of its Schema and not yet JSON. @internal */
  readonly definition?: JobDefinition | undefined
}

/** A request as the engine itself may make it. */
export interface InternalRequest extends JobRequest {
  readonly schedule?: { readonly id: number; readonly slot: SlotMeta; readonly expiresAt: Date | null } | undefined
}

/** What became of one request. */
export interface Enqueued {
  readonly id: number
  /** An unfinished job had the same key: `id` is that job's. */
  readonly duplicate: boolean
}

export const nameProblem = (name: string | null | undefined): string | undefined => {
  if (name === undefined || name === null) return undefined
  if (typeof name !== "string" || name === "") return "must be text, and not empty."
  if (name.length > limits.nameLength) return `has ${name.length} characters, and the limit is ${limits.nameLength}.`
  return isStorable(name) ? undefined : "holds a NUL or a broken character. Remove it."
}

export const priorityProblem = (priority: number | undefined): string | undefined =>
  priority === undefined || (Number.isInteger(priority) && Math.abs(priority) <= limits.priority)
    ? undefined
    : `must be a whole number from -${limits.priority} to ${limits.priority}, not ${priority}.`

const lastTime = Date.UTC(9999, 0)
const longestDelay = Duration.toMillis("365000 days")

const delayProblem = (delay: Duration.Input | undefined): string | undefined =>
  delay === undefined || Option.exists(Duration.fromInput(delay), (parsed) => Duration.toMillis(parsed) <= longestDelay)
    ? undefined
    : `must be a finite delay, such as "5 minutes".`

const timeProblem = ({ at, delay }: EnqueueOptions): string | undefined => {
  if (at !== undefined && delay !== undefined) return "is given twice. Use either a time or a delay."
  if (at !== undefined && !(at.getTime() >= 0 && at.getTime() < lastTime)) return "must be a date from 1970 to 9998."
  return delayProblem(delay)
}

const refProblem = (ref: string | undefined): string | undefined =>
  ref !== undefined && /^\d+$/.test(ref) ? "looks like a job's id. Put a letter in it." : nameProblem(ref)

const afterProblem = (after: EnqueueOptions["after"]): string | undefined => {
  if (after === undefined) return undefined
  const isParent = (parent: unknown) =>
    typeof parent === "string" ? nameProblem(parent) === undefined : Number.isSafeInteger(parent) && Number(parent) > 0
  if (!Array.isArray(after) || !after.every(isParent)) return "must be a list of jobs' ids, or of refs in this call."
  return after.length > limits.parents
    ? `names ${after.length} jobs, and the limit is ${limits.parents}. For more, use a batch with a follow-up.`
    : undefined
}

const about = (part: string, problem: string | undefined) => problem && `its ${part} ${problem}`

export const notifyProblem = (notify: boolean | string | undefined): string | undefined =>
  typeof notify !== "string" || (/^[^\s@,;<>]+@[^\s@,;<>]+$/.test(notify) && nameProblem(notify) === undefined)
    ? undefined
    : "must be true or one e-mail address."

export const requestProblem = (request: JobRequest): string | undefined =>
  about("type", nameProblem(request.type)) ??
  about("tenant", nameProblem(request.tenant || undefined)) ??
  about("key", nameProblem(request.key)) ??
  about("user", nameProblem(request.user)) ??
  about("feature", nameProblem(request.feature)) ??
  about("priority", priorityProblem(request.priority)) ??
  about("time", timeProblem(request)) ??
  about("notify", notifyProblem(request.notify)) ??
  about("sequence", nameProblem(request.sequence)) ??
  about("ref", refProblem(request.ref)) ??
  about('"after"', afterProblem(request.after)) ??
  about("maxWait", delayProblem(request.maxWait)) ??
  (request.maxWait !== undefined && request.replace !== true ? "maxWait needs replace and a key." : undefined) ??
  (request.batch !== undefined && !Number.isSafeInteger(request.batch) ? "its batch must be an id." : undefined) ??
  (request.replace === true && request.key === undefined ? "replace needs a key to find the first job by." : undefined)

/** Stops at the limit, so a circular value is safe to pass. */
export const nestsTooDeep = (value: unknown, levels: number = limits.payloadDepth): boolean =>
  typeof value === "object" &&
  value !== null &&
  (levels === 0
    ? !isMark(value)
    : !ArrayBuffer.isView(value) && Object.values(value).some((inner) => nestsTooDeep(inner, levels - 1)))

export const tooDeep = `is nested more than ${limits.payloadDepth} levels deep. Flatten it.`

/** The JSON text of a payload or a checkpoint, or what is wrong with it. */
export const boundedJson = (value: unknown): Result.Result<string, string> => {
  if (value instanceof WrittenPayload) return value.json
  if (nestsTooDeep(value)) return Result.fail(tooDeep)
  let json: string
  try {
    json = JSON.stringify(value) ?? "null"
  } catch {
    return Result.fail("is not JSON. Give the job type a Schema that says how to store it.")
  }
  const hasEscapes = json.includes("\\u")
  if (hasEscapes) json = unmarkNumbers(json)
  const bytes = json.length * 3 > limits.payloadBytes ? Buffer.byteLength(json) : 0
  if (bytes > limits.payloadBytes) {
    return Result.fail(
      `is ${bytes} bytes and the limit is ${limits.payloadBytes}. Store the data elsewhere and pass its id.`,
    )
  }
  return !hasEscapes || storableJson(json) === json
    ? Result.succeed(json)
    : Result.fail("holds a NUL or a broken character, which PostgreSQL cannot store. Encode that text as base64.")
}

/** A payload from outside, kept as its text. Parsed, the payloads of a long list could take 30 times the memory. */
export class WrittenPayload {
  readonly json: Result.Result<string, string>

  constructor(value: unknown) {
    this.json = boundedJson(value)
  }
}

/** Stored JSON text as a value for a Schema or a handler, unless one of its numbers would change. */
export const parseForJavaScript = (json: string): Result.Result<unknown, string> => {
  const value: unknown = JSON.parse(json)
  const number = mayHaveHugeNumber(value) ? firstTooLongNumber(json) : undefined
  return number === undefined ? Result.succeed(value) : Result.fail(tooLongProblem(number))
}

/** A payload that is JSON already, as its type's Schema will get it. */
export const asParsed = (payload: unknown): Result.Result<unknown, string> => {
  if (payload instanceof WrittenPayload) return Result.flatMap(payload.json, parseForJavaScript)
  return nestsTooDeep(payload) ? Result.fail(tooDeep) : Result.succeed(payload)
}
