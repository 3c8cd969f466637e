import { Effect, Layer, Option, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { Job, Step } from "../../../index.ts"
import { readerVersion, readInvoice } from "../invoices/invoice-xml.ts"
import { idList } from "../invoices/invoices.ts"
import { withKeptXml } from "../invoices/kept-xml.ts"
import { type Pending, pendingColumns } from "./pending.ts"
import { replaceContent, storeInvoice } from "./store-invoice.ts"

/** Reads the kept XML of the invoices that an earlier release stored, for the fields that it did not know. */
export const InvoiceReread = Job.make("invoice_reread", {
  title: { en: "Reading invoices again", hu: "Számlák újraolvasása" },
  errors: { SqlError: "transient", InvalidJob: "permanent" },
  priority: -10,
  concurrency: 1,
})

const biteSize = 100
/** A run ends after this many, so that a pass ends too. */
const bitesPerRun = 20

const outdated = `read_version < ${readerVersion} and (downloaded_at is not null or download_error is not null)`

interface Outdated extends Pending {
  readonly downloaded: boolean
  /** A number that was reported anew keeps its earlier XML until the new one arrives. */
  readonly xmlIsCurrent: boolean
}

const rereadBite = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const invoices = yield* sql<Outdated>`
    select ${pendingColumns(sql)}, i.downloaded_at is not null as downloaded,
      i.downloaded_at is not null or cardinality(i.transaction_ids) = 1 or i.download_error like '%malformed XML%'
        as "xmlIsCurrent"
    from (select * from office.invoice where ${sql.literal(outdated)} order by read_version desc, id desc limit ${biteSize}) as i
    join office.company c on c.id = i.company_id`
  yield* Stream.runForEach(withKeptXml(invoices.filter(({ xmlIsCurrent }) => xmlIsCurrent)), ({ invoice, xml }) =>
    Effect.gen(function* () {
      // What still cannot be read stays as it is.
      const content = yield* Effect.option(readInvoice(xml, invoice))
      if (Option.isNone(content)) return
      yield* sql.withTransaction(
        Effect.gen(function* () {
          yield* invoice.downloaded ? replaceContent(invoice, content.value) : storeInvoice(invoice, content.value, xml)
        }),
      )
    }),
  )
  yield* sql`
    update office.invoice set read_version = ${readerVersion}
    where id = any(${idList(invoices.map(({ id }) => id))}::text::bigint[]) and read_version < ${readerVersion}`
  return invoices.length
})

const handler = InvoiceReread.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const sql = yield* SqlClient.SqlClient
    let done = typeof run.checkpoint === "number" ? run.checkpoint : 0
    const [left] = yield* sql<{ count: number }>`
      select count(*)::integer as count from office.invoice where ${sql.literal(outdated)}`
    const total = done + (left?.count ?? 0)
    for (let bite = 0; bite < bitesPerRun; bite++) {
      const read = yield* rereadBite
      done += read
      run.progress({ done, total })
      if (read < biteSize) {
        return run.report({ summary: { en: `Invoices read again: ${done}`, hu: `${done} számla újraolvasva` } })
      }
    }
    yield* run.saveCheckpoint(done)
    return yield* run.snooze(0)
  }),
  { fallback: true },
)

const enqueueIfNeeded = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const found =
    yield* sql`select 1 from office.invoice where ${sql.literal(outdated)} order by read_version, id limit 1`
  if (found.length > 0) yield* InvoiceReread.enqueue({}, { key: "all" })
})

export const rereadLayer = Layer.merge(handler, Step.make("Invoices to read again", { every: "pass" }, enqueueIfNeeded))
