import { Effect } from "effect"
import type { JobMeta } from "../../domain/outcome.ts"
import { Cronqueue } from "../cronqueue.ts"
import { json, parsed } from "../database/values.ts"

/** The order of service, highest first. Rescued jobs have bands of their own until their next run ends. */
export const Band = { plain: 0, pipeline: 1, batch: 2, rescued: 3, alone: 4 } as const

export interface ClaimedJob {
  readonly id: number
  /** With `workerId`, the fence: a write counts only while the row still has both. */
  readonly run: number
  readonly workerId: number
  readonly attempt: number
  readonly type: string
  readonly tenant: string | null
  readonly payload: unknown
  readonly runAt: number
  /** How long it had been due when it was claimed. */
  readonly waitedMs: number
  readonly band: number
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

export interface ClaimRequest {
  readonly types: ReadonlyArray<string>
  readonly want: number
  /** How many of them can start at once. */
  readonly slots: number
  readonly state: {
    readonly claims: number
    /** Whose turn it is in each lane: opaque here, and handed back with the next claim. */
    readonly turns: object
    /** Unfinished jobs of the plain, pipeline and batch bands. */
    readonly held: ReadonlyArray<number>
    /** What is left of each type's limit per instance. */
    readonly room: Readonly<Record<string, number>>
    readonly passJobs?: number | undefined
    readonly passUsed?: ReadonlyArray<number> | undefined
  }
}

interface Outlook {
  readonly turns: object
  readonly now: number
  /** It got all that it asked for. */
  readonly more: boolean
  /** Another claim was in the way: a short claim is not an empty queue. */
  readonly busy: boolean
  readonly wantsSlots: boolean
  readonly expired: boolean
  /** Until a rate or a breaker lets a due job through. */
  readonly heldMs: number | null
  /** Until anything may change by the clock. */
  readonly waitMs: number | null
}

type Extras = [batchId: number | null, scheduleId: number | null, meta: JobMeta | null, checkpoint: unknown]
type Row = [
  id: number,
  run: number,
  attempt: number,
  type: string,
  tenant: string,
  payload: unknown,
  runAt: number,
  Extras?,
]
type Round = [band: number, limited: boolean, tenants: Array<string>, rows: Array<Row>]

const noMeta: JobMeta = {}

/** Each tenant's oldest job, then each one's second, and so on. */
const inTurn = ([, , tenants, rows]: Round): Array<Row> => {
  rows.sort((a, b) => a[6] - b[6] || a[0] - b[0])
  if (tenants.length === 1) return rows
  const lines = new Map(tenants.map((tenant) => [tenant, [] as Array<Row>]))
  for (const row of rows) lines.get(row[4])?.push(row)
  const ordered: Array<Row> = []
  for (let place = 0; lines.size > 0; place++) {
    for (const [tenant, line] of lines) {
      const row = line[place]
      if (row === undefined) lines.delete(tenant)
      else ordered.push(row)
    }
  }
  return ordered
}

/** Claims jobs, in the order to start them. Undefined when the worker has been revoked or has fenced this claim off. */
export const claimJobs = Effect.fnUntraced(function* (worker: WorkerIdentity, request: ClaimRequest) {
  const { sql, settings } = yield* Cronqueue
  const answer = parsed<{ fenced: true } | { rounds: Array<Round>; rest: Outlook }>(
    yield* sql`select cronqueue.claim(${worker.id}::int, ${worker.epoch}::int, ${request.types}::text[],
      ${request.want}::int, ${request.slots}::int, ${settings.concurrency}::int, ${json(request.state)})`.values,
  )
  if ("fenced" in answer) return undefined
  const jobs = answer.rounds.flatMap((round) =>
    inTurn(round).map(([id, run, attempt, type, tenant, payload, runAt, extras]): ClaimedJob => ({
      id,
      run,
      workerId: worker.id,
      attempt,
      type,
      tenant: tenant === "" ? null : tenant,
      payload,
      runAt,
      waitedMs: Math.max(0, answer.rest.now - runAt),
      band: round[0],
      limited: round[1],
      batchId: extras?.[0] ?? null,
      scheduleId: extras?.[1] ?? null,
      meta: extras?.[2] ?? noMeta,
      checkpoint: extras?.[3] ?? undefined,
    })),
  )
  return { jobs, ...answer.rest }
})
