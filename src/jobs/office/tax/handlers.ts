import { Effect } from "effect"
import {
  asConflict,
  asInvalid,
  asNotFound,
  audit,
  Conflict,
  implement,
  rowsForPage,
  toPage,
  Unavailable,
} from "../../../http.ts"
import { Jobs } from "../../../index.ts"
import { companyId, companyIdOf } from "../companies/company-id.ts"
import { refreshSources } from "../shared/global-schedule.ts"
import { TaxApi } from "./api.ts"
import { MissingTaxReturn, NavTaxDebt, TaxAccountCheck } from "./jobs.ts"
import { taxChanges, taxStates } from "./results.ts"
import {
  activateTaxUser,
  listTaxCalls,
  listTaxUsers,
  removeTaxUser,
  representedCompanies,
  saveTaxUser,
} from "./users.ts"

const checks = [TaxAccountCheck, MissingTaxReturn, NavTaxDebt]
const refresh = refreshSources([TaxAccountCheck, MissingTaxReturn])

const activate = (user: string) =>
  activateTaxUser(user).pipe(
    Effect.catchTags({
      TaxUserNotFound: asNotFound,
      VaultError: asConflict,
      M2mRefused: asInvalid,
      M2mFailed: asInvalid,
      M2mUnavailable: ({ message }) =>
        new Unavailable({ message: `${message} The credentials are stored. Try again with \`tax users test\`.` }),
    }),
    Effect.andThen(refresh),
  )

export const taxApi = implement(TaxApi, {
  list: ({ query }) => Effect.flatMap(companyIdOf(query.company), taxStates),
  history: ({ params }) => Effect.flatMap(companyId(params.company), taxChanges),
  check: Effect.fnUntraced(function* ({ payload }) {
    const companies = yield* representedCompanies(yield* companyIdOf(payload.company))
    if (companies.length === 0) {
      const whom = payload.company ?? "any active company"
      return yield* new Conflict({
        message: `No NAV M2M user represents ${whom}. Add one with: cronqueue tax users add`,
      })
    }
    const requests = companies.flatMap(({ id }) => checks.map((job) => job.request({}, { tenant: id, key: id })))
    const jobs = yield* Jobs.enqueueMany(requests).pipe(Effect.catchTag("InvalidJob", asInvalid))
    yield* audit("tax.check", payload.company ?? "all companies")
    return { jobIds: jobs.map((job) => job.id) }
  }),
  listUsers: () => listTaxUsers,
  addUser: Effect.fnUntraced(function* ({ payload: { companies = [], ...credentials } }) {
    const ids = yield* Effect.forEach(companies, companyId)
    yield* saveTaxUser(credentials, ids.length > 0 ? ids : null).pipe(Effect.catchTag("VaultError", asConflict))
    yield* audit("tax-user.save", credentials.username)
    yield* activate(credentials.username)
  }),
  testUser: ({ params }) => activate(params.name),
  removeUser: ({ params }) =>
    removeTaxUser(params.name).pipe(
      Effect.catchTag("TaxUserNotFound", asNotFound),
      Effect.andThen(audit("tax-user.remove", params.name)),
      Effect.andThen(refresh),
    ),
  calls: ({ query }) =>
    listTaxCalls(query.user, query.cursor === undefined ? undefined : Number(query.cursor), rowsForPage(query)).pipe(
      Effect.map((rows) => toPage(rows, query, (last) => last.id)),
    ),
})
