import { Effect } from "effect"
import { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "./cronqueue.ts"
import { CurrentGrant, type Grant } from "./grant.ts"

const ask = <A>(question: (grant: Grant | undefined) => A): Effect.Effect<A> =>
  CurrentGrant.use((grant) => Effect.succeed(question(grant)))

/** The tenants that the caller may see, or undefined if she may see everything. */
export const tenants: Effect.Effect<ReadonlyArray<string> | undefined> = ask((grant) => grant && [...grant.tenants])

/**
 * An SQL condition that keeps the rows whose `column` names one of the caller's tenants. A row with no tenant is kept
 * only for a caller who sees everything. `column` is SQL, such as `i.company_id`, so never take it from a request.
 */
export const filter = (column: string): Effect.Effect<Statement.Fragment> =>
  ask((grant) =>
    Statement.fragment(
      grant === undefined
        ? [Statement.literal("true")]
        : [
            Statement.literal(`${column} = any(`),
            Statement.parameter([...grant.tenants]),
            Statement.literal("::text[])"),
          ],
    ),
  )

/** Whether the caller may see a tenant's data. What has no tenant is only for those who see everything. */
export const allows = (tenant: string | null | undefined): Effect.Effect<boolean> =>
  ask((grant) => grant === undefined || (typeof tenant === "string" && grant.tenants.has(tenant)))

/** Whether the caller holds a whole group. */
export const allowsGroup = (group: string): Effect.Effect<boolean> =>
  ask((grant) => grant?.groups.includes(group) ?? true)

/** Whether the caller is entitled to a feature. An administrator has them all. */
export const hasFeature = (feature: string): Effect.Effect<boolean> =>
  ask((grant) => grant?.features.includes(feature) ?? true)

/** Gives the caller a tenant that she has just made. Never call it for one that existed before. */
export const adopt = Effect.fnUntraced(function* (tenant: string): Effect.fn.Return<void, SqlError, Cronqueue> {
  const grant = yield* CurrentGrant
  grant?.tenants.add(tenant)
  if (grant?.user === undefined) return
  const { sql } = yield* Cronqueue
  yield* sql`insert into cronqueue.recipient_tenant values (${tenant}, ${grant.user}) on conflict do nothing`
})

/** Runs an Effect that sees everything, whoever the caller is. */
export const unlimited = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
  Effect.provideService(effect, CurrentGrant, undefined)

/** Runs an Effect that sees these tenants and no others, whoever the caller is. */
export const only =
  (tenants: Iterable<string>) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.provideService(effect, CurrentGrant, {
      user: undefined,
      tenants: new Set(tenants),
      groups: [],
      features: [],
    })
