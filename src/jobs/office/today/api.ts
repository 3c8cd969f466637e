import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, Name, scope, summary } from "../../../http.ts"
import { Words } from "../shared/words.ts"

/** Something that needs a person. Where it stands for many `companies`, or for none, `company` and `name` are null. */
export const TodayItem = Schema.Struct({
  company: Schema.NullOr(Schema.String),
  name: Schema.NullOr(Schema.String),
  companies: Schema.Int,
  text: Words,
  /** Forints, as an exact decimal. */
  amount: Schema.NullOr(Schema.String),
  /** The dashboard's page on which to deal with it. */
  page: Schema.String,
}).annotate({ identifier: "TodayItem" })
export type TodayItem = typeof TodayItem.Type

/** The items of one kind. `total` counts those past the limit too. Later releases may add kinds. */
export const TodaySection = Schema.Struct({
  kind: Schema.String,
  title: Words,
  tone: Schema.Literals(["bad", "warn"]),
  total: Schema.Int,
  items: Schema.Array(TodayItem),
}).annotate({ identifier: "TodaySection" })
export type TodaySection = typeof TodaySection.Type

/** Which parts of the office are set up. `keyFault` says why no credentials can be stored. */
const OfficeSetup = Schema.Struct({
  keyFault: Schema.NullOr(Words),
  companies: Schema.Boolean,
  taxUser: Schema.Boolean,
  rates: Schema.Boolean,
  mail: Schema.Boolean,
}).annotate({ identifier: "OfficeSetup" })

/** The endpoints under `/api/v1/today`. */
export const TodayApi = apiGroup(
  "today",
  HttpApiEndpoint.get("get", "/today", {
    query: {
      group: Schema.optional(Name),
      /** The most items of a section. Default: all. */
      limit: Schema.optional(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))),
    },
    success: Schema.Struct({ companies: Schema.Int, sections: Schema.Array(TodaySection) }),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("What needs a bookkeeper: debts, missing returns, refused credentials and failures")),
  HttpApiEndpoint.get("setup", "/today/setup", { success: OfficeSetup })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Which parts of the office are set up")),
)
