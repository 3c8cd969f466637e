import { Effect, type Layer } from "effect"
import type { Statement } from "effect/sql"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue, transaction } from "../cronqueue.ts"
import { replaceable } from "../replaceable.ts"
import { heldWith } from "./group-lookup.ts"
import { lookUp, type LookupFailed } from "./lookup.ts"
import type { Directory, Recipient, RecipientEntry } from "./views.ts"

const where = (condition: (sql: SqlClient) => Statement.Fragment) =>
  Cronqueue.use(
    ({ sql }) => sql<Recipient>`select id, email, locale from cronqueue.recipient where ${condition(sql)} order by id`,
  )

const service = replaceable<Directory<unknown, Cronqueue>>("Recipients", {
  ofTenant: (tenant) =>
    Effect.flatMap(heldWith(tenant), (groups) =>
      where(
        (sql) => sql`id in (
          select recipient_id from cronqueue.recipient_tenant where tenant = ${tenant}
          union select recipient_id from cronqueue.recipient_group where group_name = any(${groups}::text[]))`,
      ),
    ),
  // Administrators hear of every tenant, which a user with another role must not.
  administrators: where((sql) => sql`administrator and coalesce(role, 'admin') = 'admin'`),
  withIds: (ids) => where((sql) => sql`id = any(${ids}::text[])`),
})

/** Replaces the table with the host's own users. While it fails, notifications wait. */
export const layer = <E, R>(directory: Directory<E, R>): Layer.Layer<never, never, R> =>
  service.layer<R>((bind) => ({
    ofTenant: (tenant) => bind(directory.ofTenant(tenant)),
    administrators: bind(directory.administrators),
    withIds: (ids) => bind(directory.withIds(ids)),
  }))

type Found = Effect.Effect<ReadonlyArray<Recipient>, LookupFailed, Cronqueue>

const ask = (
  question: (directory: Directory<unknown, Cronqueue>) => Effect.Effect<ReadonlyArray<Recipient>, unknown, Cronqueue>,
): Found => lookUp("recipients", Effect.flatMap(service.current, question))

/** The users with content rights to a tenant. */
export const ofTenant = (tenant: string): Found => ask((directory) => directory.ofTenant(tenant))

/** Those who hear of the engine's own troubles and of global jobs. */
export const administrators: Found = ask((directory) => directory.administrators)

/** Those who hear of a tenant's matters: its users, and the administrators too where none of its users may act. */
export const responsibleFor = (tenant: string): Found =>
  Effect.gen(function* () {
    const users = yield* ofTenant(tenant)
    const ids = users.map(({ id }) => id)
    const viewers = yield* lookUp(
      "recipients",
      where((sql) => sql`role = 'viewer' and id = any(${ids}::text[])`),
    )
    if (users.length > viewers.length) return users
    return [...users, ...(yield* administrators).filter(({ id }) => !ids.includes(id))]
  })

/** Those of these users who are known. */
export const withIds = (ids: ReadonlyArray<string>): Found => ask((directory) => directory.withIds(ids))

/** Adds a recipient to the table, or changes the fields that are given. */
export const save = (recipient: {
  readonly id: string
  readonly email?: string | null | undefined
  readonly locale?: string | undefined
  readonly administrator?: boolean | undefined
  readonly tenants?: ReadonlyArray<string> | undefined
  readonly groups?: ReadonlyArray<string> | undefined
}): Effect.Effect<void, SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    const { id, email, locale = null, administrator = null, tenants, groups } = recipient
    yield* sql`insert into cronqueue.recipient (id) values (${id}) on conflict do nothing`
    yield* sql`
      update cronqueue.recipient
      set email = case when ${email !== undefined} then ${email ?? null} else email end,
        locale = coalesce(${locale}, locale), administrator = coalesce(${administrator}, administrator)
      where id = ${id}`
    if (groups !== undefined) {
      yield* sql`delete from cronqueue.recipient_group where recipient_id = ${id}`
      yield* sql`insert into cronqueue.recipient_group select distinct ${id}::text, unnest(${groups}::text[])`
    }
    if (tenants === undefined) return
    yield* sql`delete from cronqueue.recipient_tenant where recipient_id = ${id}`
    yield* sql`insert into cronqueue.recipient_tenant select distinct unnest(${tenants}::text[]), ${id}`
  }).pipe(transaction)

/** Removes a recipient from the table, and says whether there was one. */
export const remove = (id: string): Effect.Effect<boolean, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.map(sql`delete from cronqueue.recipient where id = ${id} returning 1`, (rows) => rows.length > 0),
  )

/** The table's recipients. */
export const list: Effect.Effect<ReadonlyArray<RecipientEntry>, SqlError, Cronqueue> = Cronqueue.use(
  ({ sql }) => sql<RecipientEntry>`
    select id, email, locale, administrator, role is not null as "isUser",
      array(select tenant from cronqueue.recipient_tenant where recipient_id = id order by tenant) as tenants,
      array(select group_name from cronqueue.recipient_group where recipient_id = id order by 1) as groups
    from cronqueue.recipient order by id`,
)
