import { Effect, Option } from "effect"
import { HttpServerResponse } from "effect/http"
import { asConflict, asInvalid, asNotFound, audit, implement, rowsForPage, toPage } from "../../../http.ts"
import { Rights } from "../../../index.ts"
import { saying } from "../shared/words.ts"
import { CompaniesApi } from "./api.ts"
import type { ImportReport } from "./views.ts"
import { findCompany, forgetCredentials, listCompanies, switchCompany } from "./companies.ts"
import { readCompaniesUpload } from "./companies-file.ts"
import { companyId } from "./company-id.ts"
import { credentialsOfForm, saveCompany } from "./form.ts"
import { companyHealth } from "./health.ts"
import { importCompanies, importRows } from "./import.ts"
import { groupsOf, stateOf, syncSoon, withSyncState } from "./state.ts"
import { parseTaxNumber } from "./tax-number.ts"
import { testCredentials, tryCredentials } from "./test-credentials.ts"

const auditImport = ({ created, updated }: ImportReport) =>
  audit("company.import", `${created} added, ${updated} updated`)

/** A report can have several notes for each of 90,000 rows. Encoding those by their Schema would hold up other requests. */
const asReply = (report: ImportReport) => HttpServerResponse.jsonUnsafe(report)

/** The caller's company with a tax number as it was typed, if there is one. */
const withTaxNumber = (typed: string) =>
  Effect.map(Effect.option(findCompany(typed)), (found) =>
    Option.getOrUndefined(Option.filter(found, ({ taxNumber }) => taxNumber === parseTaxNumber(typed))),
  )

const save = Effect.fnUntraced(
  function* (action: "company.add" | "company.edit", form: Parameters<typeof saveCompany>[0]) {
    const { id, changed, warnings } = yield* saveCompany(form)
    yield* audit(action, id, { changed })
    if (changed.includes("credentials")) yield* syncSoon(id)
    // Her rights were read before the company joined her group.
    return { company: yield* Rights.unlimited(stateOf(id)), warnings }
  },
  Effect.catchTags({ CompanyFormInvalid: asInvalid, VaultError: asConflict }),
)

export const companiesApi = implement(CompaniesApi, {
  list: Effect.fnUntraced(function* ({ query }) {
    const all = yield* companyHealth(query)
    const following = all
      .slice(all.findIndex(({ id }) => id === query.cursor) + 1)
      .filter(({ state }) => state === (query.state ?? state))
    return toPage(yield* withSyncState(following.slice(0, rowsForPage(query))), query, (last) => last.id)
  }),
  names: () => Effect.map(listCompanies(), (all) => all.map(({ id, name }) => ({ id, name }))),
  groups: () => Effect.map(companyHealth(), groupsOf),
  import: ({ payload }) =>
    importCompanies(payload.csv).pipe(
      Effect.tap(auditImport),
      Effect.map(asReply),
      Effect.catchTags({ CompaniesFileInvalid: asInvalid, VaultError: asConflict }),
    ),
  upload: ({ query: { preview, encoding }, payload }) =>
    readCompaniesUpload(payload, encoding).pipe(
      Effect.flatMap((file) => importRows(file, { preview })),
      Effect.tap((report) => (preview ? Effect.void : auditImport(report))),
      Effect.map(asReply),
      Effect.catchTags({ CompaniesFileInvalid: asInvalid, VaultError: asConflict }),
    ),
  add: Effect.fnUntraced(function* ({ payload }) {
    const known = yield* withTaxNumber(payload.taxNumber)
    if (known === undefined) return yield* save("company.add", payload)
    const { name } = known
    return yield* asConflict(
      saying({ en: `${name} has this tax number already.`, hu: `Ezzel az adószámmal már van cég: ${name}` }),
    )
  }),
  edit: ({ params, payload }) =>
    findCompany(params.company).pipe(
      Effect.catchTag("CompanyNotFound", asNotFound),
      Effect.flatMap(({ name, taxNumber }) =>
        save("company.edit", { ...payload, name: payload.name ?? name, taxNumber }),
      ),
    ),
  get: ({ params }) => Effect.flatMap(companyId(params.company), stateOf),
  switch: ({ params, payload }) =>
    switchCompany(params.company, payload).pipe(
      Effect.tap(({ id }) => audit("company.switch", id, payload)),
      Effect.flatMap(({ id }) => stateOf(id)),
      Effect.catchTag("CompanyNotFound", asNotFound),
    ),
  test: ({ params }) => Effect.flatMap(companyId(params.company), testCredentials),
  tryCredentials: ({ payload }) =>
    withTaxNumber(payload.taxNumber).pipe(
      Effect.flatMap((known) => credentialsOfForm(payload, known?.id)),
      Effect.catchTag("CompanyFormInvalid", asInvalid),
      Effect.flatMap(tryCredentials),
    ),
  forget: ({ params }) =>
    forgetCredentials(params.company).pipe(
      Effect.tap(({ id }) => audit("company.forget", id)),
      Effect.flatMap(({ id }) => stateOf(id)),
      Effect.catchTag("CompanyNotFound", asNotFound),
    ),
})
