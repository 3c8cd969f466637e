import { Effect } from "effect"
import { asNotFound } from "../../../http.ts"
import { findCompany } from "./companies.ts"

/** For endpoints: the id of the company that a caller named by id or tax number, or 404. */
export const companyId = (given: string) =>
  findCompany(given).pipe(
    Effect.map((company) => company.id),
    Effect.catchTag("CompanyNotFound", asNotFound),
  )

/** `companyId` for a field that may be left out. */
export const companyIdOf = Effect.fnUntraced(function* (given: string | undefined) {
  return given === undefined ? undefined : yield* companyId(given)
})
