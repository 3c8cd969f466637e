import { Effect, type Layer } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../cronqueue.ts"
import { replaceable } from "../replaceable.ts"
import { lookUp, type LookupFailed } from "./lookup.ts"

/** A user's right to a feature, for ever or until a time. */
export interface Entitlement {
  readonly user: string
  readonly feature: string
  readonly until: Date | null
}

const inTable = (user: string) =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql<{ feature: string }>`select feature from cronqueue.entitlement
        where user_id = ${user} and (until is null or until > cronqueue.now())`,
      (rows) => rows.map(({ feature }) => feature),
    ),
  )

const fromTable = (user: string, feature: string): Effect.Effect<boolean, unknown, Cronqueue> =>
  Effect.map(inTable(user), (features) => features.includes(feature))

const service = replaceable("Entitlements", fromTable)

/** Replaces the table with the host's own check. Its failure is a transient error of the job. */
export const layer = <E, R>(
  isEntitled: (user: string, feature: string) => Effect.Effect<boolean, E, R>,
): Layer.Layer<never, never, R> => service.layer<R>((bind) => (user, feature) => bind(isEntitled(user, feature)))

/** Whether a user is entitled to a feature now. */
export const check = (user: string, feature: string): Effect.Effect<boolean, LookupFailed, Cronqueue> =>
  lookUp(
    `the entitlement to "${feature}"`,
    Effect.flatMap(service.current, (isEntitled) => isEntitled(user, feature)),
  )

/** A user's features now. A host's own check cannot list them, so it is asked about each of `wanted`. */
export const heldBy = Effect.fnUntraced(function* (user: string, wanted: ReadonlyArray<string>) {
  if ((yield* service.current) === fromTable) return yield* inTable(user)
  return yield* Effect.filter(wanted, (feature) => check(user, feature))
})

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
