import { Effect, type Schema } from "effect"
import * as Notifications from "../../../services/notifications/notifications.ts"
import * as Outbox from "../../../services/notifications/outbox.ts"
import { countUnread } from "../../../services/notifications/readable.ts"
import { idRange, toPage } from "../../../services/operations/views/page.ts"
import * as Rights from "../../../services/rights.ts"
import { NotificationsApi } from "../api/notifications.ts"
import { CurrentCaller } from "../endpoint/access.ts"
import { implement } from "../endpoint/implement.ts"

/** A user has her own inbox. Only a caller who sees everything may ask for another, or for the operators'. */
const inboxOf = Effect.fnUntraced(function* (asked: { user?: string | undefined; everyone?: boolean | undefined }) {
  const { name, user } = yield* CurrentCaller
  if (!(yield* Rights.allows(null))) return name
  return asked.user ?? (asked.everyone ? undefined : user)
})

export const notificationsApi = implement(NotificationsApi, {
  list: Effect.fnUntraced(function* ({ query }) {
    const rows = yield* Notifications.list({ ...query, ...idRange(query), user: yield* inboxOf(query) })
    // It comes from a jsonb column.
    const notifications = rows.map((row) => ({ ...row, data: row.data as Schema.Json }))
    return toPage(notifications, query, ({ id }) => id)
  }),
  unread: ({ query }) => Effect.flatMap(inboxOf(query), (user) => countUnread(user, query.tenant)),
  markRead: Effect.fnUntraced(function* ({ payload }) {
    const user = yield* inboxOf(payload)
    yield* Notifications.markRead({ ...payload, user })
    return yield* countUnread(user)
  }),
  outbox: ({ query }) =>
    Effect.map(Outbox.list({ state: query.state, ...idRange(query) }), (rows) => toPage(rows, query, ({ id }) => id)),
})
