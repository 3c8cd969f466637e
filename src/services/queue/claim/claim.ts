import { Effect } from "effect"
import { parseExact, stringifyExact } from "../../../domain/json/exact.ts"
import { firstTooLongNumber } from "../../../domain/json/numbers.ts"
import type { JobMeta } from "../../../domain/outcome.ts"
import { Cronqueue } from "../../cronqueue.ts"
import { json, numbers, parsed } from "../../database/values.ts"
import { inStartOrder } from "./start-order.ts"

/** `rescued` jobs come before all others. One that is `alone` has been rescued twice, and runs with no job beside it. */
export type Stage = "alone" | "rescued" | "ordinary"

export interface ClaimedJob {
  readonly id: number
  /** With `workerId`, the fence: a write counts only while the row still has both. */
  readonly run: number
  readonly workerId: number
  readonly attempt: number
  readonly type: string
  readonly tenant: string | null
  /** Means nothing where there is a `payloadText`. */
  readonly payload: unknown
  /**
   * A large payload stays text until its run starts, so the next claim does not wait for it. So does one whose numbers
   * may not have survived the parsing of the claim's answer.
   */
  readonly payloadText: string | undefined
  readonly runAt: number
  /** How long it had been due when it was claimed. */
  readonly waitedMs: number
  readonly stage: Stage
  /** 0 plain, 1 pipeline, 2 batch. Null for a rescued job, which counts towards no band's share. */
  readonly band: number | null
  /** Counts towards a limit, so its end may let another job start. */
  readonly limited: boolean
  readonly batchId: number | null
  readonly scheduleId: number | null
  readonly meta: JobMeta
  readonly checkpoint: unknown
}

export interface WorkerIdentity {
  readonly id: number
  readonly epoch: number
}

/** The names are those of `claim_state` in state.sql. */
export interface ClaimRequest {
  readonly types: ReadonlyArray<string>
  readonly wanted: number
  /** How many of them can start at once. Limited and rescued jobs are taken only into these. */
  readonly free_slots: number
  /** Counts the claims that took something, so that what cannot be divided can be given in turn. */
  readonly number: number
  /** What is left of each type's limit per instance. */
  readonly instance_room: Readonly<Record<string, number>>
  /** For each band, the jobs that this worker is running or is about to. */
  readonly busy_by_band: ReadonlyArray<number>
  /** In a pass, its limit of jobs, and how many of them each band has had. */
  readonly pass_jobs: number | undefined
  readonly pass_used_by_band: ReadonlyArray<number>
  /** Whose turn it was in each lane, as the last claim left it. */
  readonly turns: object
  readonly floors: object
}

/** What a claim says about the next one. */
interface Outlook {
  readonly turns: object
  readonly now: number
  /** There is more to do at once. */
  readonly more: boolean
  /** Another transaction was in the way, so a short claim does not mean an empty queue. */
  readonly contended: boolean
  /** Limited or rescued jobs are waiting for a free slot. */
  readonly wantsSlots: boolean
  readonly expired: boolean
  /** Until a rate or a breaker lets a due job through. */
  readonly limitWaitMs: number | null
  /** Until anything may change by the clock. */
  readonly waitMs: number | null
}

export interface Claim extends Outlook {
  /** In the order in which to start them. */
  readonly jobs: ReadonlyArray<ClaimedJob>
  /** How much text they came to, payloads included. */
  readonly characters: number
}

/** What few jobs have. */
type Extras = [
  batchId: number | null,
  scheduleId: number | null,
  meta: JobMeta | null,
  checkpoint: unknown,
  hasLargePayload: boolean,
]

/** Jobs that were taken together, with a list for each column. */
type Block = [
  stage: Stage,
  band: number | null,
  limited: boolean,
  ids: Array<number>,
  runs: Array<number>,
  attempts: Array<number>,
  types: Array<string>,
  tenants: Array<string>,
  payloads: Array<unknown>,
  runAts: Array<number>,
  extras: Array<Extras | null>,
]

interface ClaimAnswer {
  readonly blocks: ReadonlyArray<Block>
  readonly outlook: Outlook
}

const noMeta: JobMeta = {}

const jobsOf = (block: Block, workerId: number, now: number, payloadTexts: ReadonlyMap<number, string>) => {
  const [stage, band, limited, ids, runs, attempts, types, tenants, payloads, runAts, extras] = block
  return ids.map((id, row): ClaimedJob => ({
    id,
    run: runs[row]!,
    workerId,
    attempt: attempts[row]!,
    type: types[row]!,
    tenant: tenants[row] || null,
    payload: payloads[row],
    payloadText: payloadTexts.get(id),
    runAt: runAts[row]!,
    waitedMs: Math.max(0, now - runAts[row]!),
    stage,
    band,
    limited,
    batchId: extras[row]?.[0] ?? null,
    scheduleId: extras[row]?.[1] ?? null,
    meta: extras[row]?.[2] ?? noMeta,
    checkpoint: extras[row]?.[3] ?? undefined,
  }))
}

/** Large payloads come in a statement of their own, a row each, so that the claim does not copy them about. */
const readLargePayloads = Effect.fnUntraced(function* (blocks: ReadonlyArray<Block>) {
  const wanted = blocks.flatMap(([, , , ids, , , , , , , extras]) => ids.filter((_, row) => extras[row]?.[4]))
  if (wanted.length === 0) return new Map<number, string>()
  const { sql } = yield* Cronqueue
  const rows = yield* sql`
    select job_id::float8, body from unnest(${numbers(wanted)}) wanted(id),
      lateral (select * from cronqueue.large_payload where job_id = wanted.id offset 0) found`.values
  return new Map(rows.map(([id, body]) => [Number(id), String(body)]))
})

/** Adds the small payloads of a claim's answer as text, with every digit of their numbers. */
const addSmallPayloads = (answerText: string, texts: Map<number, string>) => {
  for (const [, , , ids, , , , , payloads] of (parseExact(answerText) as ClaimAnswer).blocks) {
    ids.forEach((id, row) => texts.has(id) || texts.set(id, stringifyExact(payloads[row])))
  }
}

/** Claims jobs, by claim.sql. Undefined when the worker has been revoked or has fenced this claim off. */
export const claimJobs = Effect.fnUntraced(function* ({ id: worker, epoch }: WorkerIdentity, request: ClaimRequest) {
  const { sql, settings, registry } = yield* Cronqueue
  const rows = yield* sql`
    select cronqueue.claim_jobs(${json({ ...request, worker, epoch, concurrency: settings.concurrency })})`.values
  const answer = parsed<ClaimAnswer | null>(rows)
  if (answer === null) return undefined
  const { blocks, outlook } = answer
  const answerText = String(rows[0]?.[0])
  const payloadTexts = yield* readLargePayloads(blocks)
  let characters = answerText.length
  for (const text of payloadTexts.values()) characters += text.length

  const exactTypes = request.types.filter((type) => registry.handlers.get(type)?.definition.options.exactNumbers)
  const needsDigits = exactTypes.some((type) => blocks.some(([, , , , , , types]) => types.includes(type)))
  if (needsDigits || firstTooLongNumber(answerText) !== undefined) addSmallPayloads(answerText, payloadTexts)
  const jobs = inStartOrder(blocks.map((block) => jobsOf(block, worker, outlook.now, payloadTexts)))
  const claim: Claim = { ...outlook, jobs, characters }
  return claim
})

/** For each of these types, a time before which it has no job to claim. See floors.sql. */
export const surveyFloors = (types: ReadonlyArray<string>, from: object) =>
  Cronqueue.use(({ sql }) =>
    Effect.map(sql`select cronqueue.survey_floors(${types}::text[], ${json(from)})`.values, parsed<object>),
  )
