import { Effect } from "effect"
import { transaction } from "../../../services/cronqueue.ts"
import { pageByName } from "../../../services/operations/views/page.ts"
import * as Entitlements from "../../../services/people/entitlements.ts"
import * as Groups from "../../../services/people/groups.ts"
import * as Recipients from "../../../services/people/recipients.ts"
import { requireTenants } from "../../../services/people/require-tenants.ts"
import * as Users from "../../../services/people/users.ts"
import * as Rights from "../../../services/rights.ts"
import { Conflict, NotFound } from "../api/errors.ts"
import { EntitlementsApi, GroupsApi, RecipientsApi } from "../api/people.ts"
import { audit } from "../endpoint/audit.ts"
import { asInvalid, implement } from "../endpoint/implement.ts"

export const entitlementsApi = implement(EntitlementsApi, {
  list: ({ query }) =>
    Effect.map(Entitlements.list, (all) =>
      pageByName(all, query, ({ user, feature }) => JSON.stringify([user, feature])),
    ),
  grant: Effect.fnUntraced(
    function* ({ params: { user, feature }, payload: { until = null } }) {
      yield* Entitlements.grant(user, feature, { until })
      yield* audit("entitlement.grant", user, { feature, until })
      return { user, feature, until }
    },
    (effect) => transaction(effect),
  ),
  revoke: Effect.fnUntraced(
    function* ({ params: { user, feature } }) {
      const revoked = yield* Entitlements.revoke(user, feature)
      yield* revoked
        ? audit("entitlement.revoke", user, { feature })
        : new NotFound({ message: `User "${user}" has no entitlement to "${feature}".` })
    },
    (effect) => transaction(effect),
  ),
})

const roleOf = (id: string) =>
  Users.get(id).pipe(
    Effect.map(({ role }) => role),
    Effect.catchTag("UserNotFound", () => Effect.undefined),
  )

export const recipientsApi = implement(RecipientsApi, {
  list: ({ query }) => Effect.map(Recipients.list, (all) => pageByName(all, query, ({ id }) => id)),
  save: Effect.fnUntraced(
    function* ({ params: { id }, payload }) {
      const role = yield* roleOf(id)
      if (payload.administrator && role !== undefined && role !== "admin") {
        const message = `"${id}" is a user with the role ${role}, and an administrator's notifications can name any tenant. Change her role instead.`
        return yield* new Conflict({ message })
      }
      yield* Effect.catchTag(requireTenants(payload.tenants ?? []), "InvalidUser", asInvalid)
      yield* Recipients.save({ id, ...payload })
      yield* audit("recipient.save", id, payload)
      return (yield* Recipients.list).find((recipient) => recipient.id === id)!
    },
    (effect) => transaction(effect),
  ),
  remove: Effect.fnUntraced(
    function* ({ params: { id } }) {
      if ((yield* roleOf(id)) !== undefined)
        return yield* new Conflict({ message: `"${id}" is a user. Remove her with \`cronqueue users remove\`.` })
      const removed = yield* Recipients.remove(id)
      return yield* removed
        ? audit("recipient.remove", id)
        : new NotFound({ message: `There is no recipient "${id}".` })
    },
    (effect) => transaction(effect),
  ),
})

const changeGroup = Effect.fnUntraced(function* (
  change: "add" | "remove",
  name: string,
  tenants: ReadonlyArray<string>,
) {
  yield* transaction(Effect.andThen(Groups[change](name, tenants), audit(`group.${change}`, name, { tenants })))
  return (yield* Groups.list).find((group) => group.name === name) ?? { name, tenants: [] }
})

export const groupsApi = implement(GroupsApi, {
  list: ({ query }) =>
    Groups.list.pipe(
      Effect.flatMap(Effect.filter(({ name }) => Rights.allowsGroup(name))),
      Effect.map((held) => pageByName(held, query, ({ name }) => name)),
    ),
  add: ({ params, payload }) => changeGroup("add", params.name, payload.tenants),
  remove: ({ params, payload }) => changeGroup("remove", params.name, payload.tenants),
})
