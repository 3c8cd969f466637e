import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { HttpBody, HttpClient, HttpClientRequest } from "effect/http"
import { SqlClient } from "effect/sql"
import { ApiClient } from "../../../src/http.ts"
import { Migrations, Schedules } from "../../../src/index.ts"
import { DocumentsApi } from "../../../src/jobs/office/index.ts"
import { TenantsApi } from "../../../src/programs/http/api/tenants.ts"
import { plainTables, workTables } from "../../../src/services/erasure/engine-tables.ts"
import { ownErasers } from "../../../src/services/erasure/eraser.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { company, engineOn, startOutside, storyStart, supplier } from "../../data-promise/app.ts"
import { story } from "../../data-promise/story.ts"
import { makePdf } from "../../jobs/office/support/pdf.ts"
import { anyDatabase } from "../../support/databases.ts"
import { allTables, rowsWith, tablesOf } from "./stored-text.ts"

const inSchema = (schema: string, tables: string) =>
  tables
    .trim()
    .split(/\s+/)
    .map((table) => `${schema}.${table}`)

/** Their rows have no column for a tenant, so code finds them: erase.sql, engine-rows.ts or an eraser's `erase`. */
const erasedByCode = [
  ...inSchema(
    "cronqueue",
    `audit backfill_request batch_change breaker dependency erasure execution_step hold_review large_payload ledger
     order_review outbox pause problem source standstill step`,
  ),
  ...inSchema("office", "tax_call tax_user"),
]

const holdNoTenantsData = [
  ...inSchema(
    "cronqueue",
    `alert_channel calendar dropped_range entitlement eraser hook job_type minute_total pass postponed_change recipient
     sweep switch worker worker_trouble workflow`,
  ),
  ...inSchema("cronqueue", "credential password_guess recipient_group"),
  ...inSchema("office", "exchange_rate invoice_news rate_holiday"),
  ...inSchema("cronqueue_plugins", "package_file plugin run skip stored_file"),
  ...["cronqueue", "office", "cronqueue_plugins"].flatMap((schema) =>
    inSchema(schema, "migration installed_functions"),
  ),
]

/** The tables that nothing above, no eraser and no cascade from an eraser's table accounts for. */
const tablesWithNoEraser = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const ofErasers = [...(yield* ownErasers).values()].flatMap(({ tables = [] }) => tables)
  const emptied = [...ofErasers, ...workTables, ...plainTables].map(({ table }) => table)
  const cascading = yield* sql<{ name: string }>`
    with recursive gone(id) as (
      select unnest(${emptied}::text[])::regclass::oid
      union select conrelid from pg_constraint join gone on confrelid = gone.id where confdeltype = 'c')
    select id::regclass::text as name from gone`
  const known = new Set([...cascading.map(({ name }) => name), ...erasedByCode, ...holdNoTenantsData])
  return (yield* allTables).filter((table) => /^(cronqueue|office)/.test(table) && !known.has(table))
})

/** What the story leaves out: a company's papers, links, hand-over and users, and things of it that are already deleted. */
const workOnCompany = Effect.gen(function* () {
  const http = HttpClient.filterStatusOk(yield* ApiClient)
  const send = (method: "POST" | "PUT" | "DELETE", path: string, body?: object) =>
    http
      .execute(HttpClientRequest.make(method)(`/api/v1${path}`, body && { body: HttpBody.jsonUnsafe(body) }))
      .pipe(Effect.flatMap((response) => response.text))
  const { taxNumber } = company
  const documents = yield* ApiClient.for(DocumentsApi)
  const invoice = makePdf([
    `Szamla sorszama: MIN-1`,
    `Elado adoszama: ${supplier.taxNumber}-2-41`,
    `Vevo adoszama: ${taxNumber}-2-41`,
  ])
  yield* documents.add({ query: { name: "routed.pdf" }, payload: invoice })
  const mistake = yield* documents.add({ query: { name: "mistake.pdf", company: taxNumber }, payload: makePdf(["?"]) })
  yield* documents.remove({ params: { id: mistake.id } })
  yield* send("POST", "/upload-links", { company: taxNumber })
  yield* send("POST", "/users", { name: "bea", role: "operator", tenants: [taxNumber] })
  yield* send("POST", `/companies/${taxNumber}/hand-over`, {})
  const [sync] = yield* Schedules.list({ type: "nav_invoice_sync" })
  yield* send("POST", `/schedules/${sync!.id}/run`)
  yield* TestEngine.advance("2 minutes")
})

it.live("erasing a company leaves only the audit line, and every table has an eraser or is known to need none", () =>
  Effect.gen(function* () {
    yield* Migrations.run(Migrations.engine)
    const outside = yield* startOutside
    yield* Effect.gen(function* () {
      yield* story(outside)
      yield* workOnCompany
      const advice = "List it in an eraser's tables, or at the top of this file if it needs none"
      expect(yield* tablesWithNoEraser, advice).toEqual([])

      const texts = [
        company.taxNumber,
        company.name,
        company.login,
        supplier.name,
        "MIN-1",
        "Áramdíj",
        "bill.pdf",
        "Amount due",
        "routed.pdf",
        "mistake.pdf",
      ]
      expect(tablesOf(yield* rowsWith(...texts))).toEqual(
        expect.arrayContaining(
          inSchema(
            "office",
            "company document hand_over upload_link invoice invoice_line label_rule mail_task tax_result",
          ),
        ),
      )
      const api = yield* ApiClient.for(TenantsApi)
      const erasure = yield* TestEngine.run(api.erase({ params: { tenant: company.taxNumber } }))
      expect(erasure).toMatchObject({ finished: true, sources: [] })
      yield* TestEngine.advance("20 minutes")
      expect(yield* rowsWith(...texts)).toEqual([expect.stringMatching(/^cronqueue.audit: .*tenant.erase/)])

      yield* (yield* SqlClient.SqlClient)`create table office.note (company_id text)`
      expect(yield* tablesWithNoEraser).toEqual(["office.note"])
    }).pipe(Effect.provide(engineOn(outside, { start: storyStart, recording: true })))
  }).pipe(Effect.scoped, Effect.provide(anyDatabase)),
)
