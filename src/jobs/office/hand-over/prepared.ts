// A hand-over that is too large to wait for is written by a job, and kept for a week. A company has one at a time.
import { Data, Effect, Layer, Option, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { Job, Step } from "../../../index.ts"
import { findCompany } from "../companies/companies.ts"
import type { HandOverRequest, PreparedHandOver } from "../companies/hand-over-api.ts"
import { checkPeriod } from "../invoices/vat.ts"
import { archiveOf } from "./archive.ts"
import { contentsOf } from "./contents.ts"

/** The company's hand-over is still being written, or has none. */
export class HandOverNotReady extends Data.TaggedError("HandOverNotReady")<{
  readonly localized: { readonly en: string; readonly hu: string }
}> {
  override get message() {
    return this.localized.en
  }
}

const unfinished = (jobId: number) =>
  new HandOverNotReady({
    localized: {
      en: `Job ${jobId} has not finished this company's hand-over. Wait for it, or cancel it and ask again.`,
      hu: "A cég átadási csomagja még nem készült el. Várja meg, vagy szakítsa meg a feladatot, és kérje újra.",
    },
  })

const noneKept = () =>
  new HandOverNotReady({
    localized: {
      en: "This company has no prepared hand-over: one is kept for 7 days, or until the next is asked for. Prepare it again.",
      hu: "Ennek a cégnek nincs elkészített átadási csomagja: egy csomag 7 napig, vagy a következő kéréséig marad meg. Készíttesse el újra.",
    },
  })

/** Writes the hand-over that its tenant has asked for. */
const CompanyExport = Job.make("company_export", {
  title: { en: "Hand-over", hu: "Átadási csomag készítése" },
  errors: {
    SqlError: "transient",
    DocumentNotFound: "transient",
    CompanyNotFound: "permanent",
    PeriodReversed: "permanent",
  },
  timeout: "2 hours",
  concurrency: { perInstance: 1 },
})

const keptFor = "interval '7 days'"

const findPrepared = Effect.fnUntraced(function* (companyId: string) {
  const sql = yield* SqlClient.SqlClient
  const [found] = yield* sql<PreparedHandOver>`
    select id::float8, to_char(from_day, 'YYYY-MM-DD') as "from", to_char(to_day, 'YYYY-MM-DD') as "to", language,
      job_id::float8 as "jobId", bytes::float8, asked_at + ${sql.literal(keptFor)} as "keptUntil"
    from office.hand_over where company_id = ${companyId}`
  return found ?? null
})

export const preparedFor = (company: string) => Effect.flatMap(findCompany(company), ({ id }) => findPrepared(id))

/** Has a job write a hand-over, in place of the company's last one. */
export const prepare = Effect.fnUntraced(function* (company: string, request: HandOverRequest) {
  const sql = yield* SqlClient.SqlClient
  const { id } = yield* findCompany(company)
  yield* checkPeriod(request)
  const { from = null, to = null, language = "en" } = request
  return yield* sql.withTransaction(
    Effect.gen(function* () {
      const job = yield* CompanyExport.enqueue({}, { tenant: id, key: "hand-over" })
      if (job.duplicate) return yield* unfinished(job.id)
      yield* sql`delete from office.hand_over where company_id = ${id}`
      yield* sql`
        insert into office.hand_over (company_id, from_day, to_day, language, job_id)
        values (${id}, ${from}::text::date, ${to}::text::date, ${language}, ${job.id}::bigint)`
      return (yield* findPrepared(id))!
    }),
  )
})

/** The bytes of the company's prepared hand-over. */
export const preparedFile = Effect.fnUntraced(function* (company: string) {
  const sql = yield* SqlClient.SqlClient
  const { id, jobId, bytes } = (yield* preparedFor(company)) ?? (yield* noneKept())
  if (bytes === null) return yield* unfinished(jobId)
  return Stream.paginate(
    0,
    Effect.fnUntraced(function* (start) {
      const [part] = yield* sql<{ content: Uint8Array }>`
        select content from office.hand_over_part where hand_over_id = ${id}::bigint and start = ${start}::bigint`
      // It was replaced during the download. Failing cuts the download off, so that half a file is not taken for whole.
      const { content } = part ?? (yield* noneKept())
      const next = start + content.length
      return [[content], next < bytes ? Option.some(next) : Option.none()] as const
    }),
  )
})

const handler = CompanyExport.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const sql = yield* SqlClient.SqlClient
    const asked = yield* findPrepared(run.tenant ?? "")
    if (asked?.jobId !== run.id) return yield* run.skip("This hand-over has been replaced or has expired.")
    const contents = yield* contentsOf(run.tenant ?? "", { from: asked.from ?? undefined, to: asked.to ?? undefined })

    // An earlier attempt may have stored some of it, or all.
    yield* sql`
      with begun as (update office.hand_over set bytes = null where id = ${asked.id}::bigint)
      delete from office.hand_over_part where hand_over_id = ${asked.id}::bigint`
    const bytes = yield* Stream.runFoldEffect(
      archiveOf(contents, asked.language, run.progress),
      () => 0,
      (start, part) =>
        Effect.as(
          sql`insert into office.hand_over_part values (${asked.id}::bigint, ${start}::bigint, ${part}::bytea)`,
          start + part.length,
        ),
    )
    yield* sql`update office.hand_over set bytes = ${bytes}::bigint where id = ${asked.id}::bigint`

    const { company, invoiceIds, documents } = contents
    return run.report({
      found: invoiceIds.length + documents.length,
      summary: {
        en: `The hand-over of ${company.name} is ready, on its VAT page. Invoices: ${invoiceIds.length}, documents: ${documents.length}.`,
        hu: `${company.name} átadási csomagja elkészült, az Áfa oldalon tölthető le: ${invoiceIds.length} számla, ${documents.length} dokumentum.`,
      },
    })
  }),
  { fallback: true },
)

const prune = SqlClient.SqlClient.use((sql) =>
  Effect.asVoid(sql`delete from office.hand_over where asked_at < cronqueue.now() - ${sql.literal(keptFor)}`),
)

export const handOverLayer = Layer.merge(handler, Step.make("Old hand-overs", { every: "hour" }, prune))
