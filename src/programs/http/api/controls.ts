import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Name } from "../../../services/operations/views/fields.ts"
import { PauseInfo, PauseKind, SwitchInfo } from "../../../services/operations/views/overview.ts"
import { pageOf, pageQuery } from "../../../services/operations/views/page.ts"
import { apiGroup, summary } from "./group.ts"
import { scope } from "./scope.ts"

const TenantWeight = Schema.Struct({ tenant: Schema.String, weight: Schema.Int }).annotate({
  identifier: "TenantWeight",
})

const pause = { params: { kind: PauseKind, name: Name } }

export const ControlsApi = apiGroup(
  "controls",
  HttpApiEndpoint.get("switches", "/switches", { success: Schema.Array(SwitchInfo) })
    .annotateMerge(scope("shared"))
    .annotateMerge(summary("List switches")),
  HttpApiEndpoint.put("setSwitch", "/switches/:name", {
    params: { name: Name },
    payload: Schema.Struct({ on: Schema.Boolean }),
    success: SwitchInfo,
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Turn a switch on or off, on every instance")),
  HttpApiEndpoint.get("pauses", "/pauses", { success: Schema.Array(PauseInfo) })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List paused types and tenants")),
  HttpApiEndpoint.put("pause", "/pauses/:kind/:name", pause)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Pause a type or a tenant")),
  HttpApiEndpoint.delete("resume", "/pauses/:kind/:name", pause)
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("Resume a type or a tenant")),
  HttpApiEndpoint.get("weights", "/weights", { query: pageQuery, success: pageOf(TenantWeight) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List the tenants whose weight has been set")),
  HttpApiEndpoint.put("setWeight", "/weights/:tenant", {
    params: { tenant: Name },
    payload: Schema.Struct({ weight: Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 1000 })) }),
    success: TenantWeight,
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Set a tenant's share of the turns. The default is 1")),
)
