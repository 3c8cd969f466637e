import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Engine, Switches } from "../../../index.ts"
import { downloadOf, NavInvoiceData, navSwitch } from "./jobs.ts"

const biteSize = 500
const bitesPerPass = 20

/** 15 minutes, doubling with each recovery up to a day. */
export const recoveryDelayMs = (recoveries: number) => Math.min(15 * 60_000 * 2 ** recoveries, 86_400_000)

/**
 * Offers a download for the invoices that were looked at longest ago. The job's unique key tells an orphan from an
 * invoice that is merely waiting, which goes to the back of the line.
 */
const recoverBite = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const now = yield* Engine.now
  const invoices = yield* sql<{ id: number; companyId: string; number: string; recoveries: number }>`
    select i.id::float8, i.company_id as "companyId", i.number, i.recoveries
    from office.invoice i join office.company c on c.id = i.company_id
    where i.recover_at <= ${now} and c.active and c.nav_credentials is not null
    order by i.recover_at limit ${biteSize} for no key update of i skip locked`
  if (invoices.length === 0) return { orphans: 0, more: false }
  const jobs = yield* NavInvoiceData.enqueueMany(invoices.map(downloadOf))
  const checked = invoices.map(({ id, recoveries }, index) => {
    const orphan = jobs[index]?.duplicate === false
    // Backing off here too covers a job that ends with no chance to record it, as at a timeout.
    return { id, orphan, at: new Date(now.getTime() + (orphan ? recoveryDelayMs(recoveries) : 1)) }
  })
  yield* sql`
    update office.invoice set recover_at = checked.at, recoveries = recoveries + checked.orphan::integer
    from jsonb_to_recordset(${JSON.stringify(checked)}::jsonb) as checked (id bigint, orphan boolean, at timestamptz)
    where invoice.id = checked.id`
  const orphans = checked.filter(({ orphan }) => orphan).length
  return { orphans, more: orphans > 0 && invoices.length === biteSize }
})

/** Tries once more, whatever their back-off, the failed downloads of the invoices that NAV received in a window. */
export const retryDownloads = Effect.fnUntraced(function* (
  companyId: string,
  { from, to }: { readonly from: Date; readonly to: Date },
) {
  const sql = yield* SqlClient.SqlClient
  const failed = sql<{ id: number; companyId: string; number: string }>`
    update office.invoice set download_error = null, recover_at = cronqueue.now()
    where company_id = ${companyId} and downloaded_at is null and download_error is not null
      and reported_at between ${from} and ${to}
    returning id::float8, company_id as "companyId", number`
  yield* sql.withTransaction(Effect.flatMap(failed, (invoices) => NavInvoiceData.enqueueMany(invoices.map(downloadOf))))
})

/** Enqueues the downloads of invoices that are not downloaded and have no unfinished job. */
export const recoverOrphans = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const due = yield* sql`select 1 from office.invoice where recover_at <= cronqueue.now() limit 1`
  if (due.length === 0 || !(yield* Switches.isOn(navSwitch))) return
  for (let bite = 0; bite < bitesPerPass; bite++) {
    const { orphans, more } = yield* sql.withTransaction(recoverBite)
    if (orphans > 0) yield* Effect.logInfo(`NAV: enqueued ${orphans} downloads that had no job.`)
    if (!more) return
  }
})
