import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import type { AuditEntry } from "./views/audit.ts"
import { rowsForPage, toPage } from "./views/page.ts"

export const recordAudit = Effect.fnUntraced(function* (entry: {
  readonly actor: string
  readonly action: string
  readonly target: string
  readonly details?: object | undefined
}) {
  const { sql } = yield* Cronqueue
  yield* sql`
    insert into cronqueue.audit (actor, action, target, details)
    values (${entry.actor}, ${entry.action}, ${entry.target}, ${json(entry.details)})`
})

export const listAudit = Effect.fnUntraced(function* (query: {
  readonly action?: string | undefined
  readonly limit?: number | undefined
  readonly cursor?: string | undefined
}) {
  const { sql } = yield* Cronqueue
  const rows = yield* sql<AuditEntry>`
    select a.id::float8, created_at as at, actor, action, target, details from cronqueue.audit a
    where ${sql.and([
      ...(query.cursor === undefined ? [] : [sql`a.id < ${query.cursor}::bigint`]),
      ...(query.action === undefined ? [] : [sql`action = ${query.action}`]),
    ])}
    order by a.id desc limit ${rowsForPage(query)}`
  return toPage(rows, query, (last) => last.id)
})
