import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../cronqueue.ts"
import type { Entitlement } from "./views.ts"

export { check, layer } from "./entitlement-lookup.ts"

/** Adds an entitlement to the table, or changes when it ends. */
export const grant = (
  user: string,
  feature: string,
  { until }: { readonly until?: Date | null | undefined } = {},
): Effect.Effect<void, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(sql`
      insert into cronqueue.entitlement values (${user}, ${feature}, ${until ?? null})
      on conflict (user_id, feature) do update set until = excluded.until`),
  )

/** Removes an entitlement from the table, and says whether there was one. */
export const revoke = (user: string, feature: string): Effect.Effect<boolean, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql`delete from cronqueue.entitlement where user_id = ${user} and feature = ${feature} returning 1`,
      (rows) => rows.length > 0,
    ),
  )

/** The table's entitlements, lapsed ones included. */
export const list: Effect.Effect<ReadonlyArray<Entitlement>, SqlError, Cronqueue> = Cronqueue.use(
  ({ sql }) => sql<Entitlement>`select user_id as "user", feature, until from cronqueue.entitlement order by 1, 2`,
)
