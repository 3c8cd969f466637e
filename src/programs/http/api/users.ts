import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Id, Instant, Name } from "../../../services/operations/views/fields.ts"
import { pageOf, pageQuery } from "../../../services/operations/views/page.ts"
import { roles } from "../../../services/people/users.ts"
import { apiGroup, summary } from "./group.ts"
import { recipientFields } from "./people.ts"
import { scope } from "./scope.ts"

export const Role = Schema.Literals(roles)

export const UserInfo = Schema.Struct({
  name: Schema.String,
  role: Role,
  email: Schema.NullOr(Schema.String),
  locale: Schema.String,
  tenants: Schema.Array(Schema.String),
  groups: Schema.Array(Schema.String),
  features: Schema.Array(Schema.String),
  hasPassword: Schema.Boolean,
}).annotate({ identifier: "User" })
export type UserInfo = typeof UserInfo.Type

const PersonalToken = Schema.Struct({ id: Id, label: Schema.NullOr(Schema.String), createdAt: Instant }).annotate({
  identifier: "PersonalToken",
})

/** What follows the dashboard's address in the one-time link. */
const link = Schema.String
const rights = { ...recipientFields, features: Schema.optional(Schema.Array(Name)) }
const params = { name: Name }

/** A user may see herself and manage her own tokens, whatever her role. */
const herself = scope("shared", { role: "viewer" })

export const UsersApi = apiGroup(
  "users",
  HttpApiEndpoint.get("list", "/users", { query: pageQuery, success: pageOf(UserInfo) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List users with their rights")),
  HttpApiEndpoint.post("add", "/users", {
    payload: Schema.Struct({ name: Name, role: Role, ...rights }),
    success: Schema.Struct({ ...UserInfo.fields, link }),
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Add a user. With the dashboard's address before it, `link` lets her set a password")),
  HttpApiEndpoint.get("get", "/users/:name", { params, success: UserInfo })
    .annotateMerge(herself)
    .annotateMerge(summary("Show a user with her rights")),
  HttpApiEndpoint.patch("set", "/users/:name", {
    params,
    payload: Schema.Struct({ role: Schema.optional(Role), ...rights }),
    success: UserInfo,
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Change the fields that are given")),
  HttpApiEndpoint.delete("remove", "/users/:name", { params })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Remove a user, and end her sessions and tokens")),
  HttpApiEndpoint.post("link", "/users/:name/link", { params, success: Schema.Struct({ link }) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Make a new one-time link with which a user sets her password")),
  HttpApiEndpoint.get("features", "/features", { success: Schema.Array(Schema.String) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List the features that routes ask for, or that someone has")),
  HttpApiEndpoint.get("tokens", "/users/:name/tokens", { params, success: Schema.Array(PersonalToken) })
    .annotateMerge(herself)
    .annotateMerge(summary("List a user's personal tokens")),
  HttpApiEndpoint.post("createToken", "/users/:name/tokens", {
    params,
    payload: Schema.Struct({ label: Schema.optional(Name) }),
    success: Schema.Struct({ id: Id, token: Schema.String }),
  })
    .annotateMerge(herself)
    .annotateMerge(summary("Make a bearer token with a user's rights. It is shown only once")),
  HttpApiEndpoint.delete("revokeToken", "/users/:name/tokens/:id", { params: { ...params, id: Id } })
    .annotateMerge(herself)
    .annotateMerge(summary("End a personal token")),
)
