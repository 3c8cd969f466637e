import { Effect } from "effect"
import { asConflict, asInvalid, asNotFound, audit, implement, rowsForPage, toPage, Unavailable } from "../../../http.ts"
import { Jobs, Rights } from "../../../index.ts"
import { findCompany, listCompanies } from "../companies/companies.ts"
import { companyId, companyIdOf } from "../companies/company-id.ts"
import { wordsOf } from "../shared/failure.ts"
import { refreshSources } from "../shared/global-schedule.ts"
import { saying } from "../shared/words.ts"
import { TaxApi, type TaxCredentials } from "./api.ts"
import { notAnApiKey, splitApiKey } from "./api-key.ts"
import { MissingTaxReturn, NavTaxDebt, TaxAccountCheck } from "./jobs.ts"
import type { M2mUnavailable } from "./m2m-errors.ts"
import { taxChanges, taxStates } from "./results.ts"
import { whyUnrepresented } from "./unrepresented.ts"
import {
  activateTaxUser,
  listTaxCalls,
  listTaxUsers,
  removeTaxUser,
  representedCompanies,
  saveTaxUser,
  setRepresented,
  TaxUserNotFound,
} from "./users.ts"

const checks = [TaxAccountCheck, MissingTaxReturn, NavTaxDebt]
const refresh = refreshSources([TaxAccountCheck, MissingTaxReturn])

const storedForLater = (error: M2mUnavailable) => {
  const { en, hu } = wordsOf(error)
  return new Unavailable({
    message: `${en} The credentials are stored. Try again with \`tax users test\`.`,
    localized: {
      en: `${en} The credentials are stored: test the user later.`,
      hu: `${hu} Az adatokat elmentettük: később ellenőrizze a felhasználót.`,
    },
  })
}

const activate = (user: string) =>
  activateTaxUser(user).pipe(
    Effect.catchTags({
      TaxUserNotFound: asNotFound,
      VaultError: asConflict,
      M2mRefused: asInvalid,
      M2mFailed: asInvalid,
      M2mUnavailable: storedForLater,
    }),
    Effect.andThen(refresh),
  )

/** The M2M users that the caller may see and change. For a bookkeeper, those that represent her companies alone. */
const ownUsers = Effect.gen(function* () {
  const tenants = yield* Rights.tenants
  const own = new Set(tenants)
  return (yield* listTaxUsers).filter(({ companies }) => tenants === undefined || companies?.every((id) => own.has(id)))
})

const isAmong = (users: typeof listTaxUsers, user: string) =>
  Effect.map(users, (all) => all.some(({ name }) => name === user))

const checkOwn = Effect.fnUntraced(function* (user: string) {
  if (!(yield* isAmong(ownUsers, user))) yield* asNotFound(new TaxUserNotFound({ user }))
})

/** The ids of the companies that were named. With none named, all: null, or for a bookkeeper all of hers. */
const toRepresent = Effect.fnUntraced(function* (named: ReadonlyArray<string> = []) {
  if (named.length > 0) return yield* Effect.forEach(named, companyId)
  return (yield* Rights.tenants) === undefined ? null : (yield* listCompanies()).map(({ id }) => id)
})

const addUser = Effect.fnUntraced(function* (credentials: TaxCredentials, named: ReadonlyArray<string> | undefined) {
  const { username: name } = credentials
  const companies = yield* toRepresent(named)
  if ((yield* isAmong(listTaxUsers, name)) && !(yield* isAmong(ownUsers, name))) {
    return yield* asConflict(
      saying({
        en: "This M2M user represents other companies too, so only an administrator may change it.",
        hu: "Ez az M2M-felhasználó más cégeket is képvisel, ezért csak adminisztrátor módosíthatja.",
      }),
    )
  }
  yield* saveTaxUser(credentials, companies).pipe(Effect.catchTag("VaultError", asConflict))
  yield* audit("tax-user.save", name)
  yield* activate(name)
  return { name, activated: true, companies }
})

const checkNow = Effect.fnUntraced(function* (company: string | undefined, group: string | undefined) {
  const one = company === undefined ? undefined : yield* findCompany(company)
  const chosen = new Set((one ? [one] : yield* listCompanies({ group })).map(({ id }) => id))
  const companies = (yield* representedCompanies(one?.id)).filter(({ id }) => chosen.has(id))
  if (companies.length === 0) return yield* asConflict(yield* whyUnrepresented(one))
  const requests = companies.flatMap(({ id }) => checks.map((job) => job.request({}, { tenant: id, key: id })))
  const jobs = yield* Jobs.enqueueMany(requests)
  yield* audit("tax.check", company ?? group ?? "all companies")
  return { jobIds: jobs.map((job) => job.id), companies: companies.length }
})

export const taxApi = implement(TaxApi, {
  list: ({ query: { company, limit, ...filter } }) =>
    companyIdOf(company).pipe(
      Effect.flatMap((id) => taxStates({ ...filter, id })),
      Effect.map((states) => states.slice(0, limit)),
    ),
  history: ({ params }) => Effect.flatMap(companyId(params.company), taxChanges),
  check: ({ payload }) =>
    checkNow(payload.company, payload.group).pipe(
      Effect.catchTags({ CompanyNotFound: asNotFound, InvalidJob: asInvalid }),
    ),
  listUsers: () => ownUsers,
  addUser: ({ payload: { companies, ...credentials } }) => Effect.asVoid(addUser(credentials, companies)),
  addApiKey: Effect.fnUntraced(function* ({ payload: { apiKey, companies, ...client } }) {
    const parts = splitApiKey(apiKey) ?? (yield* asInvalid(saying(notAnApiKey)))
    return yield* addUser({ ...client, ...parts }, companies)
  }),
  setUser: Effect.fnUntraced(function* ({ params: { name }, payload }) {
    yield* checkOwn(name)
    yield* setRepresented(name, yield* toRepresent(payload.companies))
    yield* audit("tax-user.save", name)
    yield* refresh
  }),
  testUser: ({ params }) => Effect.andThen(checkOwn(params.name), activate(params.name)),
  removeUser: ({ params }) =>
    checkOwn(params.name).pipe(
      Effect.andThen(removeTaxUser(params.name)),
      Effect.catchTag("TaxUserNotFound", asNotFound),
      Effect.andThen(audit("tax-user.remove", params.name)),
      Effect.andThen(refresh),
    ),
  calls: ({ query }) =>
    listTaxCalls(query.user, query.cursor === undefined ? undefined : Number(query.cursor), rowsForPage(query)).pipe(
      Effect.map((rows) => toPage(rows, query, (last) => last.id)),
    ),
})
