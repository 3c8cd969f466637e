import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, Id, idPageQuery, Instant, Name, pageOf, scope, summary } from "../../../http.ts"
import { withCredentials } from "../companies/api.ts"
import { Failure } from "../shared/failure.ts"
import { MissingReturn, TaxAccount, TaxDebt } from "./values.ts"

/** The registered program's client id and secret, and the four parts of a person's API key. */
export const TaxCredentials = Schema.Struct({
  clientId: Name,
  clientSecret: Schema.NonEmptyString,
  username: Name,
  password: Schema.NonEmptyString,
  keyFirstHalf: Schema.NonEmptyString,
  nonce: Schema.NonEmptyString,
})
export type TaxCredentials = typeof TaxCredentials.Type

/** A person registered with NAV M2M. `companies` is null for one who represents every NAV company. */
export const TaxUser = Schema.Struct({
  name: Schema.String,
  activated: Schema.Boolean,
  companies: Schema.NullOr(Schema.Array(Schema.String)),
}).annotate({ identifier: "TaxUser" })
export type TaxUser = typeof TaxUser.Type

export const TaxCall = Schema.Struct({
  id: Id,
  user: Schema.String,
  at: Instant,
  operation: Schema.String,
  taxNumber: Schema.NullOr(Schema.String),
  result: Schema.String,
  /** Of a call that failed: its id, by which NAV's support finds it, and NAV's own words. */
  messageId: Schema.NullOr(Schema.String),
  resultMessage: Schema.NullOr(Schema.String),
})
export type TaxCall = typeof TaxCall.Type

const account = Schema.NullOr(TaxAccount)
const missingReturns = Schema.NullOr(Schema.Array(MissingReturn))
const debt = Schema.NullOr(TaxDebt)

/** A query whose latest try failed. */
export const TaxFailure = Schema.Struct({
  kind: Schema.Literals(["account", "missing_returns", "debt"]),
  ...Failure.fields,
})
export type TaxFailure = typeof TaxFailure.Type

/**
 * The latest that NAV said of a company. Null is "no data". `checkedAt` is that of the oldest part or, where no query
 * has succeeded yet, that of a failure.
 */
export const TaxState = Schema.Struct({
  company: Schema.String,
  name: Schema.String,
  taxNumber: Schema.String,
  group: Schema.NullOr(Schema.String),
  checkedAt: Instant,
  failures: Schema.Array(TaxFailure),
  account,
  missingReturns,
  debt,
}).annotate({ identifier: "TaxState" })
export type TaxState = typeof TaxState.Type

const times = { changedAt: Instant, checkedAt: Instant }

export const TaxChange = Schema.Union([
  Schema.Struct({ kind: Schema.Literal("account"), value: account, ...times }),
  Schema.Struct({ kind: Schema.Literal("missing_returns"), value: missingReturns, ...times }),
  Schema.Struct({ kind: Schema.Literal("debt"), value: debt, ...times }),
])
export type TaxChange = typeof TaxChange.Type

const company = Schema.optional(Name)
const group = Schema.optional(Name)
const companies = Schema.optional(Schema.Array(Name))

/** The endpoints under `/api/v1/tax`. */
export const TaxApi = apiGroup(
  "tax",
  HttpApiEndpoint.get("list", "/tax/results", {
    query: {
      company,
      group,
      search: Schema.optional(Name),
      limit: Schema.optional(Schema.Int.check(Schema.isGreaterThan(0))),
    },
    success: Schema.Array(TaxState),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Each company's tax account, missing returns and tax debt, failures and debts first")),
  HttpApiEndpoint.get("history", "/tax/results/:company", {
    params: { company: Name },
    success: Schema.Array(TaxChange),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("The changes in a company's results, newest first")),
  HttpApiEndpoint.post("check", "/tax/check", {
    payload: Schema.Struct({ company, group }),
    success: Schema.Struct({ jobIds: Schema.Array(Id), companies: Schema.Int }),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Queue the three queries for a company, a group or all")),
  HttpApiEndpoint.get("listUsers", "/tax/users", { success: Schema.Array(TaxUser) })
    .annotateMerge(withCredentials)
    .annotateMerge(summary("List NAV M2M users")),
  HttpApiEndpoint.post("addUser", "/tax/users", {
    payload: Schema.Struct({ ...TaxCredentials.fields, companies }),
  })
    .annotateMerge(withCredentials)
    .annotateMerge(summary("Store a NAV M2M user's credentials, and activate them with NAV")),
  HttpApiEndpoint.post("addApiKey", "/tax/api-keys", {
    payload: Schema.Struct({ clientId: Name, clientSecret: Schema.NonEmptyString, apiKey: Schema.String, companies }),
    success: TaxUser,
  })
    .annotateMerge(withCredentials)
    .annotateMerge(summary("Store and activate a NAV M2M user by the API key, in one piece as NAV gives it")),
  HttpApiEndpoint.patch("setUser", "/tax/users/:name", {
    params: { name: Name },
    payload: Schema.Struct({ companies: Schema.Array(Name) }),
  })
    .annotateMerge(withCredentials)
    .annotateMerge(summary("Change the companies that a NAV M2M user represents. None means all")),
  HttpApiEndpoint.post("testUser", "/tax/users/:name/test", { params: { name: Name } })
    .annotateMerge(withCredentials)
    .annotateMerge(summary("Log in to NAV M2M, and finish an activation that stopped halfway")),
  HttpApiEndpoint.delete("removeUser", "/tax/users/:name", { params: { name: Name } })
    .annotateMerge(withCredentials)
    .annotateMerge(summary("Erase a NAV M2M user's credentials and call log")),
  HttpApiEndpoint.get("calls", "/tax/calls", {
    query: { ...idPageQuery, user: Schema.optional(Name) },
    success: pageOf(TaxCall),
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("The calls to NAV M2M of the last 90 days")),
)
