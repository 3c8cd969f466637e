import { Effect, References } from "effect"
import { SqlClient } from "effect/sql"
import { Batches, BatchNotFound, Engine, JobNotFound, Jobs, Rights } from "../../../index.ts"
import type { ManualSync, ManualSyncProgress } from "./api.ts"
import { NavInvoiceData, navTypeNames } from "./jobs.ts"
import { recoverOrphans } from "./recovery.ts"

const errorsShown = 5

/** The codes of `Jobs.why` for a wait that will not be over in a moment. */
const holds = new Set([
  "retrying",
  "breaker_open",
  "master_off",
  "maintenance",
  "switch_off",
  "type_paused",
  "tenant_paused",
])

const oneUnfinished = Effect.fnUntraced(function* (filter: { readonly batch: number } | { readonly type: string }) {
  const pages = yield* Effect.forEach(["ready", "running", "scheduled"] as const, (state) =>
    Jobs.list({ ...filter, state, limit: 1 }),
  )
  return pages.flatMap(({ items }) => items)[0]?.id
})

const progressOfBatch = Effect.fnUntraced(function* (batch: number) {
  const { tenant, total, completed, failed, skipped, found, finishedAt } = yield* Batches.get(batch)
  if (!(yield* Rights.allows(tenant))) return yield* new BatchNotFound({ id: batch })
  const failures = yield* Jobs.list({ batch, state: "failed", limit: errorsShown })
  return {
    finished: finishedAt !== null,
    total,
    done: completed + failed + skipped,
    failed,
    found,
    errors: failures.items.map(({ tenant, error }) => ({ companyId: tenant, message: error ?? "" })),
    waitingJob: yield* oneUnfinished({ batch }),
  }
})

const progressOfBatches = Effect.fnUntraced(function* (batches: ReadonlyArray<number>) {
  const parts = yield* Effect.forEach(batches, progressOfBatch)
  const sum = (count: "total" | "done" | "failed" | "found") => parts.reduce((all, part) => all + part[count], 0)
  return {
    finished: parts.every(({ finished }) => finished),
    total: sum("total"),
    done: sum("done"),
    failed: sum("failed"),
    found: sum("found"),
    errors: parts.flatMap(({ errors }) => errors).slice(0, errorsShown),
    waitingJob: parts.find(({ waitingJob }) => waitingJob !== undefined)?.waitingJob,
  }
})

/** A short sync has no batch to count its downloads, so they are counted among the window's invoices. */
const progressOfJobs = Effect.fnUntraced(function* ({ jobIds, from, to }: ManualSync) {
  const sql = yield* SqlClient.SqlClient
  const jobs = yield* Effect.forEach(jobIds, (id) => Jobs.get(id))
  for (const { id, tenant } of jobs) if (!(yield* Rights.allows(tenant))) return yield* new JobNotFound({ id })
  const missing = yield* sql<{ companyId: string; message: string | null; invoices: number }>`
    select company_id as "companyId", download_error as message, count(*)::integer as invoices from office.invoice
    where downloaded_at is null and reported_at between ${from} and ${to}
      and company_id in (select id from office.company where active and nav_credentials is not null)
      and company_id in (select jsonb_array_elements_text(${JSON.stringify(jobs.map(({ tenant }) => tenant))}::jsonb))
    group by company_id, download_error`
  const countOf = (groups: typeof missing) => groups.reduce((sum, { invoices }) => sum + invoices, 0)
  const waiting = countOf(missing.filter(({ message }) => message === null))
  const unfinished = jobs.filter(({ finishedAt }) => finishedAt === null)
  const failedJobs = jobs.filter(({ state }) => state === "failed")
  const found = jobs.reduce((sum, job) => sum + (job.found ?? 0), 0)
  const total = jobs.length + Math.max(found, waiting)
  const errors = [...failedJobs.map(({ tenant, error }) => ({ companyId: tenant, message: error })), ...missing]
  const nextJob = unfinished.find(({ state }) => state === "ready") ?? unfinished[0]
  const nextDownload =
    waiting > 0 && nextJob?.state !== "ready" ? yield* oneUnfinished({ type: NavInvoiceData.name }) : undefined
  return {
    finished: unfinished.length + waiting === 0,
    total,
    done: total - unfinished.length - waiting,
    failed: failedJobs.length + countOf(missing) - waiting,
    found,
    errors: errors
      .flatMap(({ companyId, message }) => (message === null ? [] : [{ companyId, message }]))
      .slice(0, errorsShown),
    waitingJob: nextDownload ?? nextJob?.id,
  }
})

const heldBy = Effect.fnUntraced(function* (job: number | undefined) {
  if (job === undefined) return "Some downloads are waiting for orphan recovery."
  const { reasons } = yield* Jobs.why(job)
  return reasons.find(({ code }) => holds.has(code))?.message ?? null
})

/** A manual sync's progress. Where no worker is serving, it first runs NAV's jobs for a few seconds itself. */
export const followManualSync = Effect.fnUntraced(function* (sync: ManualSync) {
  if (!(yield* Engine.isServed)) {
    yield* Rights.unlimited(recoverOrphans)
    yield* Engine.tick({ types: navTypeNames, budget: "5 seconds", maxJobs: 10_000 }).pipe(
      // The pass runs every company's jobs, whoever is waiting for it.
      Rights.unlimited,
      // A summary line for each of these passes would bury the progress bar.
      Effect.updateService(References.MinimumLogLevel, (level) => (level === "Info" ? "Warn" : level)),
    )
  }
  const batches = sync.batchId === null ? sync.batchIds : [sync.batchId]
  const { waitingJob, ...counts } = yield* batches === undefined ? progressOfJobs(sync) : progressOfBatches(batches)
  const progress: ManualSyncProgress = { ...counts, heldBy: counts.finished ? null : yield* heldBy(waitingJob) }
  return progress
})
