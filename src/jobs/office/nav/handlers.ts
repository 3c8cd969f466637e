import { Effect, Stream } from "effect"
import type { SqlClient } from "effect/sql"
import { asInvalid, asNotFound, audit, implement, rowsForPage, toPage } from "../../../http.ts"
import { findCompany } from "../companies/companies.ts"
import { InvoicesApi, LabelsApi, NavApi } from "./api.ts"
import { exportInvoices } from "./export.ts"
import { followManualSync } from "./follow-sync.ts"
import { getInvoice, getInvoiceXml, listInvoices } from "../invoices/invoices.ts"
import { addLabelRule, listLabelRules, removeLabelRule } from "./labels.ts"
import { startManualSync } from "./manual-sync.ts"

export const invoicesApi = implement(InvoicesApi, {
  list: ({ query }) =>
    listInvoices({
      ...query,
      before: query.cursor === undefined ? undefined : Number(query.cursor),
      limit: rowsForPage(query),
    }).pipe(
      Effect.map((rows) => toPage(rows, query, (last) => last.id)),
      Effect.catchTag("CompanyNotFound", asNotFound),
    ),
  export: ({ query }) =>
    Effect.gen(function* () {
      // Checked first: once the file has begun, an error can only cut it off.
      if (query.company !== undefined) yield* findCompany(query.company)
      const context = yield* Effect.context<SqlClient.SqlClient>()
      return exportInvoices(query).pipe(Stream.encodeText, Stream.provideContext(context))
    }).pipe(Effect.catchTag("CompanyNotFound", asNotFound)),
  get: ({ params }) => getInvoice(params.id).pipe(Effect.catchTag("InvoiceNotFound", asNotFound)),
  xml: ({ params }) => getInvoiceXml(params.id).pipe(Effect.catchTag("InvoiceNotFound", asNotFound)),
})

export const labelsApi = implement(LabelsApi, {
  list: ({ query }) => listLabelRules(query.company).pipe(Effect.catchTag("CompanyNotFound", asNotFound)),
  add: ({ payload }) =>
    addLabelRule(payload).pipe(
      Effect.tap(({ rule }) => audit("label.add", rule.label, rule)),
      Effect.catchTags({ CompanyNotFound: asNotFound, LabelRuleError: asInvalid }),
    ),
  remove: ({ params }) =>
    removeLabelRule(params.id).pipe(
      Effect.tap(({ rule }) => audit("label.remove", rule.label, rule)),
      Effect.catchTag("LabelRuleError", asNotFound),
    ),
})

export const navApi = implement(NavApi, {
  sync: ({ payload }) =>
    startManualSync(payload).pipe(
      Effect.tap(() => audit("nav.sync", payload.company ?? "all companies", { from: payload.from, to: payload.to })),
      Effect.catchTags({ CompanyNotFound: asNotFound, ManualSyncRefused: asInvalid, InvalidJob: asInvalid }),
    ),
  follow: ({ payload }) =>
    followManualSync(payload).pipe(
      Effect.catchTags({
        BatchNotFound: asNotFound,
        JobNotFound: asNotFound,
        InvalidJob: Effect.die,
        InvalidSetting: Effect.die,
        PassFailed: Effect.die,
      }),
    ),
})
