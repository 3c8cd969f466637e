import { Schema } from "effect"
import { HttpApiEndpoint, HttpApiSchema } from "effect/http-api"
import { apiGroup, BodyLimit, Name, pageOf, pageQuery, scope, summary } from "../../../http.ts"
import { Words } from "../shared/words.ts"
import { CompanyGroup, CompanyState, ImportReport, SyncState } from "./views.ts"

const Typed = Schema.String.check(Schema.isMaxLength(1000))

/** Online Számla's technical user. When a company is edited, a part that is left out keeps its stored value. */
const technicalUser = {
  login: Schema.optional(Typed),
  password: Schema.optional(Typed),
  signKey: Schema.optional(Typed),
}

/** What a form can say of a company. A field that is left out keeps its value, and an empty `group` clears. */
export const CompanyForm = Schema.Struct({
  name: Schema.optional(Typed),
  group: Schema.optional(Typed),
  ...technicalUser,
  intervalMinutes: Schema.optional(Schema.Int),
  /** A day in Budapest, or an instant. */
  syncFrom: Schema.optional(Typed),
})
export type CompanyForm = typeof CompanyForm.Type

const CredentialsTest = Schema.Struct({ ok: Schema.Boolean, message: Schema.String, localized: Words })

export const maxListMegabytes = 8

/** The id or the tax number, in any spelling. */
const params = { company: Name }

/** What a bookkeeper needs to give, change or erase NAV credentials. */
export const credentialsFeature = "navapi"

/** The scope of the endpoints that handle NAV credentials. */
export const withCredentials = scope("tenants", { role: "operator", feature: credentialsFeature })

const Saved = Schema.Struct({ company: CompanyState, warnings: Schema.Array(Words) })

/** The endpoints for companies. None gives a credential back. */
export const CompaniesApi = apiGroup(
  "companies",
  HttpApiEndpoint.get("list", "/companies", {
    query: {
      ...pageQuery,
      group: Schema.optional(Name),
      search: Schema.optional(Name),
      state: Schema.optional(SyncState),
    },
    success: pageOf(CompanyState),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List companies with their sync state")),
  HttpApiEndpoint.post("import", "/companies/import", {
    payload: Schema.Struct({ csv: Schema.String }),
    success: ImportReport,
  })
    .annotate(BodyLimit, 8 * 1024 * 1024)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Add and update companies from a CSV file")),
  HttpApiEndpoint.post("upload", "/companies/upload", {
    query: { preview: Schema.optional(Schema.Boolean), encoding: Schema.optional(Name) },
    payload: Schema.Uint8Array.pipe(HttpApiSchema.asUint8Array()),
    success: ImportReport,
  })
    .annotate(BodyLimit, maxListMegabytes * 2 ** 20)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Add and update companies from an .xlsx or CSV file, or preview that")),
  HttpApiEndpoint.post("add", "/companies", {
    payload: Schema.Struct({ ...CompanyForm.fields, name: Typed, taxNumber: Typed }),
    success: Saved,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Add a company")),
  HttpApiEndpoint.post("tryCredentials", "/companies/credentials/test", {
    payload: Schema.Struct({ taxNumber: Typed, ...technicalUser }),
    success: CredentialsTest,
  })
    .annotateMerge(withCredentials)
    .annotateMerge(summary("Try NAV credentials without storing them")),
  HttpApiEndpoint.get("groups", "/company-groups", { success: Schema.Array(CompanyGroup) })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List the groups that companies are in")),
  HttpApiEndpoint.get("names", "/company-names", {
    success: Schema.Array(Schema.Struct({ id: Schema.String, name: Schema.String })),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List every company's id and name")),
  HttpApiEndpoint.put("edit", "/companies/:company", { params, payload: CompanyForm, success: Saved })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Change a company's name, group, credentials or sync")),
  HttpApiEndpoint.get("get", "/companies/:company", { params, success: CompanyState })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Show a company, by id or tax number")),
  HttpApiEndpoint.patch("switch", "/companies/:company", {
    params,
    payload: Schema.Struct({ active: Schema.optional(Schema.Boolean), digest: Schema.optional(Schema.Boolean) }),
    success: CompanyState,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Turn a company, or its scheduled sync, on or off")),
  HttpApiEndpoint.post("test", "/companies/:company/credentials/test", {
    params,
    success: CredentialsTest,
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Try a company's NAV credentials")),
  HttpApiEndpoint.delete("forget", "/companies/:company/credentials", { params, success: CompanyState })
    .annotateMerge(withCredentials)
    .annotateMerge(summary("Erase a company's NAV credentials")),
)
