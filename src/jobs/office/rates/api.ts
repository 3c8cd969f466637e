import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, scope, summary } from "../../../http.ts"
import { isDay } from "../shared/day.ts"

const RateDay = Schema.String.annotate({ format: "date" }).check(isDay)

/** A sync asks MNB once for each year since, so a mistyped century is refused. */
const FirstDay = RateDay.check(Schema.makeFilter((day) => day >= "1900", { expected: "a date in 1900 or later" }))

const Currency = Schema.String.check(Schema.isPattern(/^[A-Za-z]{3}$/, { expected: "a currency code, such as EUR" }))

/** MNB's rate of a day, in forints for one unit, with the averages up to that day. All are exact decimals. */
export const ExchangeRate = Schema.Struct({
  currency: Schema.String,
  day: Schema.String,
  rate: Schema.String,
  monthAverage: Schema.NullOr(Schema.String),
  yearAverage: Schema.NullOr(Schema.String),
}).annotate({ identifier: "ExchangeRate" })
export type ExchangeRate = typeof ExchangeRate.Type

/** The endpoints under `/api/v1/rates`. */
export const RatesApi = apiGroup(
  "rates",
  HttpApiEndpoint.get("list", "/rates", {
    query: { date: Schema.optional(RateDay), currency: Schema.optional(Currency) },
    success: Schema.Array(ExchangeRate),
  })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("Each currency's latest rate on or before a day")),
  HttpApiEndpoint.post("sync", "/rates/sync", {
    payload: Schema.Struct({ from: Schema.optional(FirstDay) }),
    success: Schema.Struct({ stored: Schema.Int }),
  })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("Fetch what is missing from MNB now, or all since the start of a day's year")),
  HttpApiEndpoint.get("history", "/rates/:currency", {
    params: { currency: Currency },
    query: { from: Schema.optional(RateDay), to: Schema.optional(RateDay) },
    success: Schema.Array(ExchangeRate),
  })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("A currency's rates, by default those of the last 30 days")),
)
