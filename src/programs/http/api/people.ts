import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Instant, Name } from "../../../services/operations/views/fields.ts"
import { pageOf, pageQuery } from "../../../services/operations/views/page.ts"
import { apiGroup, summary } from "./group.ts"
import { scope } from "./scope.ts"

const EntitlementInfo = Schema.Struct({
  user: Schema.String,
  feature: Schema.String,
  until: Schema.NullOr(Instant),
}).annotate({ identifier: "Entitlement" })

const entitlement = { user: Name, feature: Name }

export const EntitlementsApi = apiGroup(
  "entitlements",
  HttpApiEndpoint.get("list", "/entitlements", { query: pageQuery, success: pageOf(EntitlementInfo) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List who may use which feature")),
  HttpApiEndpoint.put("grant", "/entitlements/:user/:feature", {
    params: entitlement,
    payload: Schema.Struct({ until: Schema.optional(Instant) }),
    success: EntitlementInfo,
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Entitle a user to a feature, for good or until a time")),
  HttpApiEndpoint.delete("revoke", "/entitlements/:user/:feature", { params: entitlement })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("End an entitlement")),
)

const RecipientInfo = Schema.Struct({
  id: Schema.String,
  email: Schema.NullOr(Schema.String),
  locale: Schema.String,
  administrator: Schema.Boolean,
  tenants: Schema.Array(Schema.String),
  groups: Schema.optionalKey(Schema.Array(Schema.String)),
  isUser: Schema.optionalKey(Schema.Boolean),
}).annotate({ identifier: "Recipient" })

const Email = Schema.String.check(
  Schema.isMaxLength(254),
  Schema.isPattern(/^[^\s@,<>]+@[^\s@,<>]+$/, { expected: "one e-mail address" }),
)

export const recipientFields = {
  email: Schema.optional(Schema.NullOr(Email)),
  locale: Schema.optional(Schema.Literals(["en", "hu"])),
  tenants: Schema.optional(Schema.Array(Name)),
  groups: Schema.optional(Schema.Array(Name)),
}

export const RecipientsApi = apiGroup(
  "recipients",
  HttpApiEndpoint.get("list", "/recipients", { query: pageQuery, success: pageOf(RecipientInfo) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List the people who get notifications")),
  HttpApiEndpoint.put("save", "/recipients/:id", {
    params: { id: Name },
    payload: Schema.Struct({ ...recipientFields, administrator: Schema.optional(Schema.Boolean) }),
    success: RecipientInfo,
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Add a recipient, or change the fields that are given")),
  HttpApiEndpoint.delete("remove", "/recipients/:id", { params: { id: Name } })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Remove a recipient")),
)

const GroupInfo = Schema.Struct({ name: Schema.String, tenants: Schema.Array(Schema.String) }).annotate({
  identifier: "Group",
})

const membership = {
  params: { name: Name },
  payload: Schema.Struct({ tenants: Schema.Array(Name) }),
  success: GroupInfo,
}

export const GroupsApi = apiGroup(
  "groups",
  HttpApiEndpoint.get("list", "/groups", { query: pageQuery, success: pageOf(GroupInfo) })
    .annotateMerge(scope("tenants"))
    .annotateMerge(summary("List groups of tenants")),
  HttpApiEndpoint.post("add", "/groups/:name/add", membership)
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Add tenants to a group")),
  HttpApiEndpoint.post("remove", "/groups/:name/remove", membership)
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Take tenants out of a group")),
)
