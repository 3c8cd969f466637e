import { Effect } from "effect"
import { parseExact, stringifyExact } from "../../../domain/json/exact.ts"
import { mayHaveHugeNumber } from "../../../domain/json/numbers.ts"
import { Cronqueue, type EngineParts } from "../../cronqueue.ts"
import { selectValues } from "../../database/pool/shortcut.ts"
import { asJson, json, numbers, parsed } from "../../database/values.ts"
import { ClaimedJob, type Extras, PayloadText, type Stage } from "./claimed-job.ts"
import { inStartOrder } from "./start-order.ts"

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
  /** The last claim found no backlog, so this one first looks whether it can take all there is. */
  readonly expects_few: boolean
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

export interface Claim {
  readonly outlook: Outlook
  /** In the order in which to start them. */
  readonly jobs: ReadonlyArray<ClaimedJob>
  /** How much text they came to, payloads included. */
  readonly characters: number
}

/** Jobs that were taken together, with a list for each column. */
interface Block {
  readonly stage: Stage
  readonly band: number | null
  readonly limited: boolean
  readonly ids: Array<number>
  readonly types: Array<string>
  readonly tenants: Array<string>
  readonly waitedMs: Array<number>
  readonly payloads: Array<unknown>
  readonly extras: Array<Extras | null>
  /** The jobs whose payload is too large to be here. */
  readonly largeIds: Array<number> | null
}

interface ClaimAnswer {
  readonly blocks: ReadonlyArray<Block>
  readonly outlook: Outlook
}

const jobsOf = (block: Block, workerId: number, at: number, payloadTexts: ReadonlyMap<number, PayloadText>) => {
  const { stage, band, limited, ids, types, tenants, waitedMs, payloads, extras } = block
  const taking = { workerId, at, stage, band, limited }
  return ids.map((id, row) => {
    const payload = payloadTexts.get(id) ?? payloads[row]
    return new ClaimedJob(id, types[row]!, tenants[row] || null, waitedMs[row]!, payload, taking, extras[row]!)
  })
}

/** Large payloads come in a statement of their own, a row each, so that the claim does not copy them about. */
const readLargePayloads = Effect.fnUntraced(function* (sql: EngineParts["sql"], ids: ReadonlyArray<number>) {
  const rows = yield* sql`
    select job_id::float8, body from unnest(${numbers(ids)}) wanted(id),
      lateral (select * from cronqueue.large_payload where job_id = wanted.id offset 0) found`.values
  return new Map(rows.map(([id, body]) => [Number(id), new PayloadText(String(body))]))
})

/** Adds the small payloads of a claim's answer as text, with every digit of their numbers. */
const addSmallPayloads = (answerText: string, texts: Map<number, PayloadText>) => {
  for (const { ids, payloads } of (parseExact(answerText) as ClaimAnswer).blocks) {
    ids.forEach((id, row) => texts.has(id) || texts.set(id, new PayloadText(stringifyExact(payloads[row]))))
  }
}

/** Claims jobs, by claim.sql. Undefined when the worker has been revoked or has fenced this claim off. */
export const claimJobs = Effect.fnUntraced(function* (
  { sql, settings, registry }: EngineParts,
  { id: worker, epoch }: WorkerIdentity,
  request: ClaimRequest,
) {
  const wanted = asJson({ ...request, worker, epoch, concurrency: settings.concurrency })
  const rows = yield* selectValues(sql, "select cronqueue.claim_jobs($1::text::jsonb)", [wanted])
  const answer = parsed<ClaimAnswer | null>(rows)
  if (answer === null) return undefined
  const { blocks, outlook } = answer
  const answerText = String(rows[0]?.[0])
  const largeIds = blocks.flatMap((block) => block.largeIds ?? [])
  const payloadTexts = largeIds.length > 0 ? yield* readLargePayloads(sql, largeIds) : new Map<number, PayloadText>()
  let characters = answerText.length
  for (const text of payloadTexts.values()) characters += text.json.length

  const exactTypes = request.types.filter((type) => registry.handlers.get(type)?.definition.options.exactNumbers)
  const needsDigits = ({ types, payloads }: Block) =>
    exactTypes.some((type) => types.includes(type)) || mayHaveHugeNumber(payloads)
  if (blocks.some(needsDigits)) addSmallPayloads(answerText, payloadTexts)
  const jobs = inStartOrder(blocks.map((block) => jobsOf(block, worker, outlook.now, payloadTexts)))
  const claim: Claim = { outlook, jobs, characters }
  return claim
})

/** For each of these types, a time before which it has no job to claim. See floors.sql. */
export const surveyFloors = (types: ReadonlyArray<string>, from: object) =>
  Cronqueue.use(({ sql }) =>
    Effect.map(sql`select cronqueue.survey_floors(${types}::text[], ${json(from)})`.values, parsed<object>),
  )
