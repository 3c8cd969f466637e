import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue, transaction } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import { readable } from "./readable.ts"
import { type NewNotification, resolveTopics, storeNotifications } from "./store.ts"
import type { Notification } from "./views.ts"

/** Stores a notification, in the open transaction if there is one. Gives its id, or undefined where `once` held it back. */
export const send = (notification: NewNotification): Effect.Effect<number | undefined, SqlError, Cronqueue> =>
  Effect.map(transaction(storeNotifications([notification])), ([id]) => id)

/** Says that a topic's trouble is over, so that its causes are told again if they return. */
export const resolve = (topic: string): Effect.Effect<void, SqlError, Cronqueue> => resolveTopics([topic])

/** A user's inbox or, without `user`, every notification. Newest first; `before` is an id, for paging. */
export const list = (
  filter: {
    readonly user?: string | undefined
    readonly tenant?: string | undefined
    readonly unread?: boolean | undefined
    readonly since?: Date | undefined
    readonly before?: number | undefined
    readonly limit?: number | undefined
  } = {},
): Effect.Effect<ReadonlyArray<Notification>, SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    const { user, tenant, unread, since, before = Number.MAX_SAFE_INTEGER, limit = 50 } = filter
    const readAt = sql.literal(user === undefined ? "n.read_at" : "i.read_at")
    return yield* sql<Notification>`
      select n.id::float8 as id, created_at as "createdAt", kind, level, nullif(tenant, '') as tenant, title, message, data,
        ${readAt} as "readAt"
      from cronqueue.notification n
      ${user === undefined ? sql.literal("") : sql`join cronqueue.inbox i on i.notification_id = n.id and i.recipient_id = ${user}`}
      where ${sql.and([
        sql`n.id < ${before}`,
        yield* readable(user),
        ...(tenant === undefined ? [] : [sql`tenant = ${tenant}`]),
        ...(since === undefined ? [] : [sql`created_at >= ${since}`]),
        ...(unread ? [sql`${readAt} is null`] : []),
      ])}
      order by n.id desc limit ${limit}`
  })

/** Marks these notifications, a tenant's or all as read by a user or, without one, by the operators. Gives how many changed. */
export const markRead = (
  which: {
    readonly ids?: ReadonlyArray<number> | undefined
    readonly user?: string | undefined
    readonly tenant?: string | undefined
  } = {},
): Effect.Effect<number, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) => {
    const { ids, user, tenant } = which
    const among = (column: string) =>
      sql.and([
        ...(ids === undefined ? [] : [sql`${sql.literal(column)} = any(${numbers(ids)})`]),
        ...(tenant === undefined
          ? []
          : [sql`${sql.literal(column)} in (select n.id from cronqueue.notification n where n.tenant = ${tenant})`]),
      ])
    const marked =
      user === undefined
        ? sql`update cronqueue.notification set read_at = cronqueue.now() where read_at is null and ${among("id")}`
        : sql`update cronqueue.inbox set read_at = cronqueue.now()
            where read_at is null and recipient_id = ${user} and ${among("notification_id")}`
    return Effect.map(
      sql<{ count: number }>`with marked as (${marked} returning 1) select count(*)::int as count from marked`,
      (rows) => rows[0]!.count,
    )
  })
