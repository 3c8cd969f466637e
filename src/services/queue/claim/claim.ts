import { Effect } from "effect"
import type { JobMeta } from "../../../domain/outcome.ts"
import { Cronqueue } from "../../cronqueue.ts"
import { json, parsed } from "../../database/values.ts"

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
type Columns = [
  ids: Array<number>,
  runs: Array<number>,
  attempts: Array<number>,
  types: Array<string>,
  tenants: Array<string>,
  payloads: Array<unknown>,
  runAts: Array<number>,
  extras: Array<Extras | null>,
]
type Round = [band: number, limited: boolean, tenants: Array<string>, blocks: Array<Columns>]

const noMeta: JobMeta = {}

const jobsOf = ([band, limited, , blocks]: Round, workerId: number, now: number): Array<ClaimedJob> =>
  blocks.flatMap(([ids, runs, attempts, types, tenants, payloads, runAts, extras]) =>
    ids.map((id, row) => ({
      id,
      run: runs[row]!,
      workerId,
      attempt: attempts[row]!,
      type: types[row]!,
      tenant: tenants[row] || null,
      payload: payloads[row],
      runAt: runAts[row]!,
      waitedMs: Math.max(0, now - runAts[row]!),
      band,
      limited,
      batchId: extras[row]?.[0] ?? null,
      scheduleId: extras[row]?.[1] ?? null,
      meta: extras[row]?.[2] ?? noMeta,
      checkpoint: extras[row]?.[3] ?? undefined,
    })),
  )

/** Each tenant's oldest job, then each one's second, and so on. */
const inTurn = (jobs: Array<ClaimedJob>, tenants: ReadonlyArray<string>): Array<ClaimedJob> => {
  jobs.sort((a, b) => a.runAt - b.runAt || a.id - b.id)
  if (tenants.length === 1) return jobs
  const lines = new Map(tenants.map((tenant) => [tenant, [] as Array<ClaimedJob>]))
  for (const job of jobs) lines.get(job.tenant ?? "")?.push(job)
  const ordered: Array<ClaimedJob> = []
  for (let place = 0; lines.size > 0; place++) {
    for (const [tenant, line] of lines) {
      const job = line[place]
      if (job === undefined) lines.delete(tenant)
      else ordered.push(job)
    }
  }
  return ordered
}

/** Claims jobs, in the order to start them. Undefined when the worker has been revoked or has fenced this claim off. */
export const claimJobs = Effect.fnUntraced(function* (worker: WorkerIdentity, request: ClaimRequest) {
  const { sql, settings } = yield* Cronqueue
  const rows = yield* sql`select cronqueue.claim(${worker.id}::int, ${worker.epoch}::int, ${request.types}::text[],
    ${request.want}::int, ${request.slots}::int, ${settings.concurrency}::int, ${json(request.state)})`.values
  const answer = parsed<{ fenced: true } | { rounds: Array<Round>; rest: Outlook }>(rows)
  if ("fenced" in answer) return undefined
  const jobs = answer.rounds.flatMap((round) => inTurn(jobsOf(round, worker.id, answer.rest.now), round[2]))
  return { jobs, characters: String(rows[0]?.[0]).length, ...answer.rest }
})
