import { Effect, type Schema } from "effect"
import * as Notifications from "../../../services/notifications/notifications.ts"
import * as Outbox from "../../../services/notifications/outbox.ts"
import { countUnread } from "../../../services/operations/overview.ts"
import { idRange, toPage } from "../../../services/operations/views/page.ts"
import { NotificationsApi } from "../api/notifications.ts"
import { implement } from "../endpoint/implement.ts"

export const notificationsApi = implement(NotificationsApi, {
  list: Effect.fnUntraced(function* ({ query }) {
    const rows = yield* Notifications.list({ ...query, ...idRange(query) })
    // It comes from a jsonb column.
    const notifications = rows.map((row) => ({ ...row, data: row.data as Schema.Json }))
    return toPage(notifications, query, ({ id }) => id)
  }),
  unread: ({ query }) => countUnread(query.user, query.tenant),
  markRead: ({ payload }) => Effect.andThen(Notifications.markRead(payload), countUnread(payload.user)),
  outbox: ({ query }) =>
    Effect.map(Outbox.list({ state: query.state, ...idRange(query) }), (rows) => toPage(rows, query, ({ id }) => id)),
})
