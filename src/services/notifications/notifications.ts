import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue, transaction } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import * as Rights from "../rights.ts"
import { type NewNotification, type NotificationLevel, resolveTopics, storeNotifications } from "./store.ts"

/** A stored notification. Its texts are by locale. */
export interface Notification {
  readonly id: number
  readonly createdAt: Date
  readonly kind: string
  readonly level: NotificationLevel
  readonly tenant: string | null
  readonly title: Readonly<Record<string, string>>
  readonly message: Readonly<Record<string, string>>
  readonly data: unknown
  /** By the user who was asked about or, without one, by an operator. */
  readonly readAt: Date | null
}

/** Stores a notification, in the open transaction if there is one. Gives its id, or undefined where `once` held it back. */
export const send = (notification: NewNotification): Effect.Effect<number | undefined, SqlError, Cronqueue> =>
  Effect.map(transaction(storeNotifications([notification])), ([id]) => id)

/** Says that a topic's trouble is over, so that its causes are told again if they return. */
export const resolve = (topic: string): Effect.Effect<void, SqlError, Cronqueue> => resolveTopics([topic])

/**
 * The notifications `n` that the caller may read: her tenants', and those without a tenant that name her. An inbox keeps
 * what was delivered under earlier rights, so being in it is not enough.
 */
const readable = Effect.fnUntraced(function* (user: string | undefined) {
  const { sql } = yield* Cronqueue
  const namesHer = sql`n.tenant = '' and n.audience -> 'users' @> to_jsonb(${user ?? ""}::text)`
  return sql`(${yield* Rights.filter("n.tenant")} or ${namesHer})`
})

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

/** How many notifications a user or, without one, the operators have not read. */
export const countUnread = Effect.fnUntraced(function* (user?: string, tenant?: string) {
  const { sql } = yield* Cronqueue
  const [row] = yield* sql<{ unread: number }>`
    select count(*)::int as unread from cronqueue.notification n
    ${user === undefined ? sql`where n.read_at is null` : sql`join cronqueue.inbox i on i.notification_id = n.id where i.recipient_id = ${user} and i.read_at is null`}
      and ${yield* readable(user)} ${tenant === undefined ? sql`` : sql`and n.tenant = ${tenant}`}`
  return { unread: row?.unread ?? 0 }
})
