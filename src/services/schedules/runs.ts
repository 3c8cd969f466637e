import { Effect } from "effect"
import { explainSpans } from "../../domain/schedules/causes.ts"
import { expiresAt, type Span } from "../../domain/schedules/plan.ts"
import type { Timing } from "../../domain/schedules/timing.ts"
import { insertJobs } from "../queue/enqueue/enqueue.ts"
import * as Groups from "../people/groups.ts"
import { hindrancesOf } from "./hindrances.ts"
import type { LedgerRow } from "./ledger.ts"
import type { LoadedSchedule } from "./load.ts"

/** One slot, or one "run now", that is to become a job for each of `tenants`. */
export interface PlannedRun {
  readonly schedule: LoadedSchedule
  readonly slot: number
  readonly tenants: ReadonlyArray<string>
  /** How many members of its group are left out because their last job is unfinished. */
  readonly skipped?: number
  readonly manual?: { readonly by: string | undefined }
  /** A backfill's run covers the time since the slot before it, whatever has succeeded since. */
  readonly backfill?: { readonly windowFrom: number | undefined }
}

/** The tenants that a schedule is aimed at, as of now. */
export const tenantsOf = ({ options, tenant, members }: LoadedSchedule) =>
  options.group === undefined || members !== undefined
    ? Effect.succeed(members ?? [tenant])
    : Groups.members(options.group)

const iso = (instant: number) => new Date(instant).toISOString()

const requestsOf = ({ schedule, slot, tenants, manual, backfill }: PlannedRun) => {
  const { id, type, payload, options, timing } = schedule
  const isBackfill = backfill !== undefined
  const backfillFrom = backfill?.windowFrom === undefined ? undefined : iso(backfill.windowFrom)
  const expires = schedule.expiry === "keep" || isBackfill ? null : new Date(expiresAt(timing.zone, slot))
  return tenants.map((tenant) => ({
    type,
    payload,
    tenant: tenant === "" ? undefined : tenant,
    priority: options.priority,
    user: options.user,
    feature: options.feature,
    notify: options.notify,
    schedule: {
      id,
      expiresAt: expires,
      slot: {
        scheduledFor: iso(slot),
        trigger: manual ? ("manual" as const) : ("schedule" as const),
        triggeredBy: manual?.by,
        windowFrom: isBackfill ? backfillFrom : schedule.succeeded.get(tenant),
        backfill: isBackfill || undefined,
      },
    },
  }))
}

/** Makes the runs' jobs, and gives their ids by schedule. */
export const startRuns = Effect.fnUntraced(function* (runs: ReadonlyArray<PlannedRun>) {
  const requests = runs.flatMap(requestsOf)
  const ids = requests.length === 0 ? [] : (yield* insertJobs(requests)).map(({ id }) => id)
  let taken = 0
  return new Map(runs.map(({ schedule, tenants }) => [schedule.id, ids.slice(taken, (taken += tenants.length))]))
})

/** Completes the ledger's entry for a slot that ran, with the jobs that it made. */
export const ranRow = (row: LedgerRow, run: PlannedRun, jobIds: ReadonlyArray<number>): LedgerRow => {
  const [jobId, lastJobId] = [jobIds[0], jobIds.at(-1)]
  if (jobId === undefined || lastJobId === undefined) {
    return {
      ...row,
      outcome: "inactive",
      note: "The group had no members.",
      cause: { code: "group_empty", name: null },
    }
  }
  const made = { ...row, jobId, backfilled: run.backfill !== undefined }
  if (run.schedule.options.group === undefined) return made
  const { skipped = 0 } = run
  const note = `Members that got a job: ${jobIds.length}.${skipped > 0 ? ` Skipped for overlap: ${skipped}.` : ""}`
  return { ...made, note, members: { jobs: jobIds.length, skipped, lastJobId } }
}

/** The ledger's entries for a schedule's spans, once `startRuns` has made the jobs of the one that ran. */
export const ledgerRows = (
  schedule: LoadedSchedule,
  timing: Timing,
  spans: ReadonlyArray<Span>,
  run: PlannedRun | undefined,
  jobIds: ReadonlyMap<number, ReadonlyArray<number>>,
): Array<LedgerRow> =>
  explainSpans(spans, timing, hindrancesOf(schedule)).map((span) => {
    const row = { ...span, scheduleId: schedule.id, timing }
    return span.outcome === "ran" && run !== undefined ? ranRow(row, run, jobIds.get(schedule.id) ?? []) : row
  })
