import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { GroupsApi } from "../http/api/people.ts"
import { Role, type UserInfo, UsersApi } from "../http/api/users.ts"
import { publicUrl } from "./host/settings.ts"
import { idArgument, listFlag, optional, textArgument, textFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { print, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"

const name = textArgument("name", "The user's name")

const role = Flag.Literals("role", Role.literals).pipe(
  Flag.withDescription("An admin may do everything, an operator works on her tenants, and a viewer reads them"),
)

const rights = {
  tenants: listFlag("tenant", "Her tenants"),
  groups: listFlag("group", "Her groups of tenants"),
  features: listFlag("feature", "Her entitlements, such as navapi"),
  email: optional(textFlag("email", "Where her e-mail goes; '' for nowhere").pipe(Flag.map((text) => text || null))),
  locale: optional(Flag.Literals("locale", ["en", "hu"]).pipe(Flag.withDescription("Her mail's language; default en"))),
}

/** Rights that are allowed, and may still be a slip. */
const warningsAbout = Effect.fnUntraced(function* (user: UserInfo) {
  if (user.role !== "admin" && user.tenants.length + user.groups.length === 0)
    return [`"${user.name}" sees no tenant yet. Give some with --tenant or --group.`]
  const api = yield* apiClient(GroupsApi)
  const known = user.groups.length === 0 ? [] : yield* allPages((query) => api.list({ query }))
  return user.groups
    .filter((group) => !known.some((other) => other.name === group))
    .map((group) => `The group "${group}" has no tenants yet. cronqueue groups list shows those that have.`)
})

const aboutLink = (user: string, link: string) => [
  `"${user}" can set a password at this link, once, within a week:`,
  link,
  ...(process.env["CRONQUEUE_PUBLIC_URL"] ? [] : ["If people reach the server elsewhere, set CRONQUEUE_PUBLIC_URL."]),
]

const add = Command.make(
  "add",
  { name, role, ...rights },
  Effect.fnUntraced(function* (payload) {
    const url = yield* publicUrl
    const user = yield* (yield* apiClient(UsersApi)).add({ payload })
    const link = url + user.link
    const warnings = yield* warningsAbout(user)
    yield* print({ ...user, link }, () => [...aboutLink(user.name, link), ...warnings])
  }),
).pipe(Command.withDescription("Add a user, and print the one-time link with which she sets a password"))

const list = Command.make(
  "list",
  {},
  Effect.fnUntraced(function* () {
    const api = yield* apiClient(UsersApi)
    const rows = yield* allPages((query) => api.list({ query }))
    yield* print(rows, () =>
      table(
        rows,
        {
          name: (user) => user.name,
          role: (user) => user.role,
          password: (user) => (user.hasPassword ? "set" : "not set"),
          "e-mail": (user) => user.email,
          groups: (user) => user.groups.join(", "),
          features: (user) => user.features.join(", "),
          tenants: (user) => user.tenants.join(", "),
        },
        "No users. Add the first with: cronqueue users add NAME --role admin",
      ),
    )
  }),
).pipe(Command.withDescription("List users with their rights"))

const set = Command.make(
  "set",
  { name, role: optional(role), ...rights },
  Effect.fnUntraced(function* ({ name, ...payload }) {
    const user = yield* (yield* apiClient(UsersApi)).set({ params: { name }, payload })
    const warnings = yield* warningsAbout(user)
    yield* print(user, () => [`Saved the user "${name}".`, ...warnings])
  }),
).pipe(Command.withDescription("Change the fields that are given. A list replaces the old one"))

const remove = Command.make(
  "remove",
  { name },
  Effect.fnUntraced(function* (params) {
    yield* (yield* apiClient(UsersApi)).remove({ params })
    yield* print(params, () => `Removed the user "${params.name}", with her sessions and tokens.`)
  }),
).pipe(Command.withDescription("Remove a user, and end her sessions and tokens"))

const link = Command.make(
  "link",
  { name },
  Effect.fnUntraced(function* (params) {
    const url = yield* publicUrl
    const link = url + (yield* (yield* apiClient(UsersApi)).link({ params })).link
    yield* print({ link }, () => aboutLink(params.name, link))
  }),
).pipe(Command.withDescription("Print a new one-time link, for a user who has lost her password"))

const token = Command.make(
  "token",
  { name, label: optional(textFlag("label", "What it is for")) },
  Effect.fnUntraced(function* ({ name, label }) {
    const made = yield* (yield* apiClient(UsersApi)).createToken({ params: { name }, payload: { label } })
    yield* print(made, () => made.token)
  }),
).pipe(Command.withDescription("Print a new bearer token with a user's rights. It is shown only once"))

const tokens = Command.make(
  "tokens",
  { name },
  Effect.fnUntraced(function* (params) {
    const rows = yield* (yield* apiClient(UsersApi)).tokens({ params })
    yield* print(rows, () =>
      table(rows, { id: (row) => row.id, created: (row) => row.createdAt, label: (row) => row.label }, "No tokens."),
    )
  }),
).pipe(Command.withDescription("List a user's tokens"))

const revoke = Command.make(
  "revoke",
  { name, id: idArgument("The token's id") },
  Effect.fnUntraced(function* (params) {
    yield* (yield* apiClient(UsersApi)).revokeToken({ params })
    yield* print(params, () => `Token ${params.id} no longer works.`)
  }),
).pipe(Command.withDescription("End one of a user's tokens"))

export const users = Command.make("users").pipe(
  Command.withSubcommands([add, list, set, remove, link, token, tokens, revoke]),
)
