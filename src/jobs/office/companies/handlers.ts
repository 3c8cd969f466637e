import { Effect } from "effect"
import { asConflict, asInvalid, asNotFound, audit, implement, rowsForPage, toPage } from "../../../http.ts"
import { testCredentials } from "./test-credentials.ts"
import { CompaniesApi, type Company } from "./api.ts"
import { findCompany, forgetCredentials, listCompanies, switchCompany } from "./companies.ts"
import { importCompanies } from "./import.ts"
import { withSyncState } from "./state.ts"

const stateOf = (company: Company) => Effect.map(withSyncState([company]), ([state]) => state!)

export const companiesApi = implement(CompaniesApi, {
  list: ({ query }) =>
    listCompanies({ ...query, after: query.cursor, limit: rowsForPage(query) }).pipe(
      Effect.flatMap(withSyncState),
      Effect.map((rows) => toPage(rows, query, (last) => last.id)),
    ),
  import: ({ payload }) =>
    importCompanies(payload.csv).pipe(
      Effect.tap(({ created, updated }) => audit("company.import", `${created} added, ${updated} updated`)),
      Effect.catchTags({ CompaniesFileInvalid: asInvalid, VaultError: asConflict }),
    ),
  get: ({ params }) =>
    findCompany(params.company).pipe(Effect.flatMap(stateOf), Effect.catchTag("CompanyNotFound", asNotFound)),
  switch: ({ params, payload }) =>
    switchCompany(params.company, payload).pipe(
      Effect.tap(({ id }) => audit("company.switch", id, payload)),
      Effect.flatMap(stateOf),
      Effect.catchTag("CompanyNotFound", asNotFound),
    ),
  test: ({ params }) =>
    findCompany(params.company).pipe(
      Effect.flatMap(({ id }) => testCredentials(id)),
      Effect.catchTag("CompanyNotFound", asNotFound),
    ),
  forget: ({ params }) =>
    forgetCredentials(params.company).pipe(
      Effect.tap(({ id }) => audit("company.forget", id)),
      Effect.flatMap(stateOf),
      Effect.catchTag("CompanyNotFound", asNotFound),
    ),
})
