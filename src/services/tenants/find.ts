import { Effect } from "effect"
import type { SqlClient, Statement } from "effect/sql"
import { Cronqueue } from "../cronqueue.ts"
import { plannedAfresh } from "../operations/planner.ts"
import { hasWords } from "../database/search.ts"
import type { TenantInfo } from "../operations/views/tenants.ts"
import * as Rights from "../rights.ts"

/** No table lists every tenant, so these bound how much of history and of the queue is read to find them. */
const mostFromHistory = 10_000
const newestJobs = 100_000

const listed = (sql: SqlClient.SqlClient, tenants: ReadonlyArray<string>) =>
  sql`select distinct unnest(${tenants}::text[]) collate "C" as tenant`

const describe = Effect.fnUntraced(function* (tenants: Statement.Fragment, page?: Statement.Fragment) {
  const { sql } = yield* Cronqueue
  return yield* sql<TenantInfo>`
    select tenant, name, tenant in (select p.name from cronqueue.pause p where kind = 'tenant') as paused,
      tenant in (select e.tenant from cronqueue.erasure e) as erasing
    from (${tenants}) known left join cronqueue.tenant_name using (tenant)
    where ${yield* Rights.filter("tenant")} and ${page ?? sql`true`}`
})

/** The name and state of each of these tenants, known or not. */
export const describeTenants = (tenants: ReadonlyArray<string>) =>
  Cronqueue.use(({ sql }) => describe(listed(sql, tenants)))

export interface TenantSearch {
  /** Words of its id or its name. */
  readonly search?: string | undefined
  readonly limit: number
  /** The last tenant of the page before. */
  readonly after?: string | undefined
}

/** The tenants that the engine knows anything of, by name. */
export const findTenants = Effect.fnUntraced(function* ({ search = "", limit, after }: TenantSearch) {
  const { sql } = yield* Cronqueue
  const inHistoryFrom = (first: string, most: number) => sql`(
    with recursive past(tenant) as (
      select min(tenant) from cronqueue.history where tenant <> '' and tenant >= ${first}
      union all
      select (select min(h.tenant) from cronqueue.history h where h.tenant <> '' and h.tenant > past.tenant)
      from past where tenant is not null)
    select tenant from past limit ${most})`
  const granted = yield* Rights.tenants
  const known = granted
    ? listed(sql, granted)
    : sql`
    select tenant from cronqueue.tenant_name
    union ${inHistoryFrom("", mostFromHistory)}
    union ${inHistoryFrom(search, limit)}
    union (select tenant from cronqueue.job order by id desc limit ${newestJobs})
    union select tenant from cronqueue.schedule where retired_at is null
    union select name from cronqueue.pause where kind = 'tenant'
    union select tenant from cronqueue.erasure
    union select tenant from cronqueue.tenant_weight
    union select tenant collate "C" from cronqueue.group_member
    union select tenant collate "C" from cronqueue.recipient_tenant`
  const place = sql`cronqueue.fold(coalesce(name, tenant)) collate "C", tenant`
  const isLater =
    after === undefined
      ? sql`true`
      : sql`(${place}) > (cronqueue.fold(coalesce(cronqueue.name_of_tenant(${after}::text), ${after}::text)), ${after}::text)`
  return yield* describe(
    known,
    sql`tenant <> '' and ${isLater} and ${hasWords(sql, sql`concat_ws(' ', tenant, name)`, search)}
      order by ${place} limit ${limit}`,
  )
}, plannedAfresh)
