import { Effect } from "effect"
import { officeSql } from "../shared/sql.ts"
import type { TaxChange, TaxState } from "./api.ts"

export type TaxKind = TaxChange["kind"]

/** Stores what NAV said. `previous` is undefined the first time, and null where NAV had no data. */
export const saveTaxResult = Effect.fnUntraced(function* <A>(company: string, kind: TaxKind, value: A | null) {
  const sql = yield* officeSql
  const json = JSON.stringify(value)
  const [last] = yield* sql<{ id: number; value: A | null; same: boolean }>`
    select id::float8, value, value = ${json}::jsonb as same from office.tax_result r
    where company_id = ${company} and kind = ${kind} order by r.id desc limit 1`
  yield* last?.same
    ? sql`update office.tax_result set checked_at = cronqueue.now() where id = ${last.id}`
    : sql`insert into office.tax_result (company_id, kind, value) values (${company}, ${kind}, ${json}::jsonb)`
  return { changed: !last?.same, previous: last?.value }
})

export const taxStates = (company?: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<TaxState>`
      select c.id as company, c.name, min(checked_at) as "checkedAt",
        jsonb_object_agg(kind, value) -> 'account' as account,
        jsonb_object_agg(kind, value) -> 'missing_returns' as "missingReturns",
        jsonb_object_agg(kind, value) -> 'debt' as debt
      from (select distinct on (company_id, kind) * from office.tax_result order by company_id, kind, id desc) newest
      join office.company c on c.id = company_id
      where c.id = coalesce(${company ?? null}::text, c.id)
      group by c.id order by c.name`,
  )

export const taxChanges = (company: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<TaxChange>`
      select kind, value, changed_at as "changedAt", checked_at as "checkedAt"
      from office.tax_result where company_id = ${company} order by id desc limit 1000`,
  )
