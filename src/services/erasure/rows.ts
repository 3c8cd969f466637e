import { Effect } from "effect"
import { Cronqueue, transaction } from "../cronqueue.ts"
import type { TenantTable } from "./eraser.ts"

/** Rows to a statement. Each may bring many more with it, such as an invoice's lines. */
export const rowsAtOnce = 500

export const countRows = Effect.fnUntraced(function* ({ table, column }: TenantTable, tenant: string) {
  const { sql } = yield* Cronqueue
  const [found] = yield* sql<{ rows: number }>`
    select count(*)::float8 as rows from ${sql.literal(table)} where ${sql.literal(column)}::text = ${tenant}`
  return found!.rows
})

/** Blanks the audit log's lines about the tenant's rows. Only those rows say which lines they are, so this comes first. */
export const blankAuditLines = Effect.fnUntraced(function* (tables: ReadonlyArray<TenantTable>, tenant: string) {
  const { sql } = yield* Cronqueue
  for (const { table, column, auditTarget } of tables) {
    if (auditTarget === undefined) continue
    yield* sql`
      update cronqueue.audit set target = '(erased)', details = null
      where action <> 'tenant.erase' and target in (
        select (${sql.literal(auditTarget)})::text collate "default" from ${sql.literal(table)}
        where ${sql.literal(column)}::text = ${tenant})`
  }
})

export const deleteRows = Effect.fnUntraced(function* (tables: ReadonlyArray<TenantTable>, tenant: string) {
  const { sql } = yield* Cronqueue
  yield* blankAuditLines(tables, tenant)
  for (const { table, column } of tables) {
    const rows = sql`${sql.literal(table)} where ${sql.literal(column)}::text = ${tenant}`
    // It goes by the rows found, not by those deleted: another instance may be deleting the same ones.
    const takeBite = sql`
      with found as (select ctid as place from ${rows} limit ${rowsAtOnce}),
        gone as (delete from ${rows} and ctid = any(array(select place from found)))
      select 1 from found limit 1`
    yield* Effect.repeat(transaction(takeBite), { while: (found) => found.length > 0 })
  }
})
