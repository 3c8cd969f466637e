import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import * as Rights from "../rights.ts"

/**
 * The notifications `n` that the caller may read: her tenants', and those without a tenant that name her. An inbox keeps
 * what was delivered under earlier rights, so being in it is not enough.
 */
export const readable = Effect.fnUntraced(function* (user: string | undefined) {
  const { sql } = yield* Cronqueue
  const namesHer = sql`n.tenant = '' and n.audience -> 'users' @> to_jsonb(${user ?? ""}::text)`
  return sql`(${yield* Rights.filter("n.tenant")} or ${namesHer})`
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
