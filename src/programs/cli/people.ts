import { Effect } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import { EntitlementsApi, GroupsApi, RecipientsApi } from "../http/api/people.ts"
import { listFlag, optional, textArgument, textFlag, timeFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { count, print, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"
import { formatTime } from "./kit/time.ts"

const entitlement = { user: textArgument("user", "The user's id"), feature: textArgument("feature", "The feature key") }

const listEntitlements = Command.make(
  "list",
  {},
  Effect.fnUntraced(function* () {
    const api = yield* apiClient(EntitlementsApi)
    const rows = yield* allPages((query) => api.list({ query }))
    yield* print(rows, () =>
      table(
        rows,
        { user: (row) => row.user, feature: (row) => row.feature, until: (row) => row.until },
        "No entitlements. Add one with: cronqueue entitlements grant USER FEATURE",
      ),
    )
  }),
).pipe(Command.withDescription("List who may use which feature"))

const grant = Command.make(
  "grant",
  { params: entitlement, until: optional(timeFlag("until", "When it lapses; default never")) },
  Effect.fnUntraced(function* ({ params, until }) {
    const saved = yield* (yield* apiClient(EntitlementsApi)).grant({ params, payload: { until } })
    yield* print(
      saved,
      () => `"${saved.user}" may use "${saved.feature}"${until ? ` until ${formatTime(until)}` : ""}.`,
    )
  }),
).pipe(Command.withDescription("Let a user's jobs with this feature key run"))

const revoke = Command.make(
  "revoke",
  entitlement,
  Effect.fnUntraced(function* (params) {
    yield* (yield* apiClient(EntitlementsApi)).revoke({ params })
    yield* print(params, () => `"${params.user}" may no longer use "${params.feature}".`)
  }),
).pipe(Command.withDescription("End an entitlement"))

export const entitlements = Command.make("entitlements").pipe(
  Command.withSubcommands([listEntitlements, grant, revoke]),
)

const recipientId = textArgument("id", "The user's id")

const listRecipients = Command.make(
  "list",
  {},
  Effect.fnUntraced(function* () {
    const api = yield* apiClient(RecipientsApi)
    const rows = yield* allPages((query) => api.list({ query }))
    yield* print(rows, () =>
      table(
        rows,
        {
          id: (row) => row.id,
          "e-mail": (row) => row.email,
          locale: (row) => row.locale,
          administrator: (row) => row.administrator,
          groups: (row) => row.groups?.join(", "),
          tenants: (row) => row.tenants.join(", "),
        },
        "No recipients. Add one with: cronqueue recipients set ID --email ADDRESS --tenant TENANT",
      ),
    )
  }),
).pipe(Command.withDescription("List the people who get notifications"))

const setRecipient = Command.make(
  "set",
  {
    id: recipientId,
    email: optional(textFlag("email", "Where their e-mail goes; '' for nowhere")),
    locale: optional(Flag.Literals("locale", ["en", "hu"]).pipe(Flag.withDescription("Their language; default en"))),
    administrator: optional(
      Flag.Boolean("administrator").pipe(
        Flag.withDescription("Also tell them what concerns no tenant; --no-administrator ends that"),
      ),
    ),
    tenants: listFlag("tenant", "The tenants whose notifications they get"),
    groups: listFlag("group", "The groups whose tenants' notifications they get"),
  },
  Effect.fnUntraced(function* ({ id, email, ...rest }) {
    const payload = { ...rest, email: email === "" ? null : email }
    const saved = yield* (yield* apiClient(RecipientsApi)).save({ params: { id }, payload })
    const groups = saved.groups?.length ? ` and ${count(saved.groups.length, "group")}` : ""
    yield* print(saved, () => `Saved the recipient "${id}", with ${count(saved.tenants.length, "tenant")}${groups}.`)
  }),
).pipe(Command.withDescription("Add a recipient, or change the fields that are given"))

const removeRecipient = Command.make(
  "remove",
  { id: recipientId },
  Effect.fnUntraced(function* (params) {
    yield* (yield* apiClient(RecipientsApi)).remove({ params })
    yield* print(params, () => `Removed the recipient "${params.id}".`)
  }),
).pipe(Command.withDescription("Remove a recipient"))

export const recipients = Command.make("recipients").pipe(
  Command.withSubcommands([listRecipients, setRecipient, removeRecipient]),
)

const listGroups = Command.make(
  "list",
  {},
  Effect.fnUntraced(function* () {
    const api = yield* apiClient(GroupsApi)
    const rows = yield* allPages((query) => api.list({ query }))
    yield* print(rows, () =>
      table(
        rows,
        { group: (row) => row.name, size: (row) => row.tenants.length, tenants: (row) => row.tenants.join(", ") },
        "No groups. Make one with: cronqueue groups add GROUP TENANT...",
      ),
    )
  }),
).pipe(Command.withDescription("List groups with their tenants"))

const changeGroup = (verb: "add" | "remove", description: string) =>
  Command.make(
    verb,
    {
      name: textArgument("group", "The group"),
      tenants: textArgument("tenant", "One or more").pipe(Argument.atLeast(1)),
    },
    Effect.fnUntraced(function* ({ name, tenants }) {
      const group = yield* (yield* apiClient(GroupsApi))[verb]({ params: { name }, payload: { tenants } })
      yield* print(group, () => `The group "${name}" has ${count(group.tenants.length, "tenant")}.`)
    }),
  ).pipe(Command.withDescription(description))

export const groups = Command.make("groups").pipe(
  Command.withSubcommands([
    listGroups,
    changeGroup("add", "Add tenants to a group, which is made if it is new"),
    changeGroup("remove", "Take tenants out of a group"),
  ]),
)
