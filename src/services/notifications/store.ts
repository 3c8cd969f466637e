import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { byLocale, cut, storableJson, type Text } from "../../domain/text.ts"
import { callWithEvents, Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { HookKind } from "../registry.ts"

export type NotificationLevel = "info" | "success" | "warning" | "error" | "critical"

/** Whom a notification is for. */
export interface Audience {
  /** These users. Without them it goes to the tenant's users and, where none may act, to the administrators. */
  readonly users?: ReadonlyArray<string> | undefined
  /** The administrators, rather than the tenant's users. */
  readonly administrators?: boolean | undefined
  /** Also mails it: to this address or, with `true`, to each recipient who has one. */
  readonly email?: boolean | string | undefined
}

/** Something to tell people. */
export interface NewNotification extends Audience {
  readonly title: Text
  readonly message: Text
  /** For programs to tell notifications apart. Default `message`. */
  readonly kind?: string | undefined
  readonly level?: NotificationLevel | undefined
  readonly tenant?: string | null | undefined
  readonly data?: unknown
  /** Tells of each cause once, until its topic is resolved. */
  readonly once?: { readonly topic: string; readonly cause: string } | undefined
}

export const hookEvent = "notification.created"
const longestText = 10_000
const largestData = 64 * 1024

const bounded = (text: Text) =>
  Object.fromEntries(Object.entries(byLocale(text)).map(([locale, words]) => [locale, cut(words, longestText)]))

const rowOf = ({ title, message, kind, level, tenant, data, once, users, administrators, email }: NewNotification) => ({
  kind: kind ?? "message",
  level: level ?? "info",
  tenant: tenant ?? "",
  title: bounded(title),
  message: bounded(message),
  data: storableJson(JSON.stringify(data) ?? "").length > largestData ? { cut: true } : data,
  audience: { users, administrators, email },
  topic: once?.topic,
  cause: once?.cause,
})

/** Stores notifications for the Courier to deliver. Belongs in the transaction of whatever caused them. */
export const storeNotifications = Effect.fnUntraced(function* (
  notifications: ReadonlyArray<NewNotification>,
): Effect.fn.Return<ReadonlyArray<number>, SqlError, Cronqueue> {
  if (notifications.length === 0) return []
  const { sql, registry } = yield* Cronqueue
  const ownHook = registry.all(HookKind).get(hookEvent) ?? null
  const rows = json(notifications.map(rowOf))
  return (yield* callWithEvents<Array<number>>(sql`cronqueue.store_notifications(${rows}, ${ownHook}::text)`)).result
})

export const resolveTopics = (topics: ReadonlyArray<string>): Effect.Effect<void, SqlError, Cronqueue> =>
  topics.length === 0
    ? Effect.void
    : Cronqueue.use(({ sql }) =>
        Effect.asVoid(
          sql`update cronqueue.notification set topic = null, cause = null where topic = any(${topics}::text[])`,
        ),
      )
