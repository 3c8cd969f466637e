import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Name } from "../../../services/operations/views/fields.ts"
import { pageOf, pageQuery } from "../../../services/operations/views/page.ts"
import { ErasureView, HoldingsView, TenantInfo } from "../../../services/operations/views/tenants.ts"
import { apiGroup, summary } from "./group.ts"
import { scope } from "./scope.ts"

const params = { tenant: Name }

export const TenantsApi = apiGroup(
  "tenants",
  HttpApiEndpoint.get("list", "/known-tenants", {
    query: {
      ...pageQuery,
      search: Schema.optional(Name),
      tenant: Schema.optional(Schema.Array(Name).check(Schema.isMaxLength(1000))),
    },
    success: pageOf(TenantInfo),
  })
    .annotateMerge(scope("tenants"))
    .annotateMerge(
      summary("List tenants by name, or search their ids and names. `tenant`, repeated, describes just those"),
    ),
  HttpApiEndpoint.put("setName", "/tenants/:tenant/name", {
    params,
    payload: Schema.Struct({ name: Schema.NullOr(Name) }),
    success: TenantInfo,
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Give a tenant the name that people see, or take it away with null")),
  HttpApiEndpoint.get("holdings", "/tenants/:tenant/holdings", { params, success: HoldingsView })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Say what erasing a tenant would remove, and what would bring it back")),
  HttpApiEndpoint.delete("erase", "/tenants/:tenant", { params, success: ErasureView })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Erase all that the engine and every pack hold of a tenant, for good")),
)
