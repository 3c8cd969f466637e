import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../cronqueue.ts"
import type { Group } from "./views.ts"

export { layer, members } from "./group-lookup.ts"

/** Adds tenants to a group in the table. */
export const add = (group: string, tenants: ReadonlyArray<string>): Effect.Effect<void, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(
      sql`insert into cronqueue.group_member select ${group}, unnest(${tenants}::text[]) on conflict do nothing`,
    ),
  )

/** Takes tenants out of a group in the table. */
export const remove = (group: string, tenants: ReadonlyArray<string>): Effect.Effect<void, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(
      sql`delete from cronqueue.group_member where group_name = ${group} and tenant = any(${tenants}::text[])`,
    ),
  )

/** The table's groups. */
export const list: Effect.Effect<ReadonlyArray<Group>, SqlError, Cronqueue> = Cronqueue.use(
  ({ sql }) => sql<Group>`
    select group_name as name, array_agg(tenant order by tenant) as tenants from cronqueue.group_member group by 1 order by 1`,
)
