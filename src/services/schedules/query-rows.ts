import { Effect } from "effect"
import { markNumbers } from "../../domain/json/exact.ts"
import { Cronqueue } from "../cronqueue.ts"

const exactColumn = "cronqueue_exact_payload"
const [fromColumn, untilColumn] = ["cronqueue_from", "cronqueue_until"] as const

/** A query with blanks for its comments and quoted text, so that all else keeps its place. */
const codeOf = (query: string) =>
  query.replaceAll(/'[^']*'|"[^"]*"|--.*|\/\*[^]*?\*\//g, (found) =>
    (/^['"]/.test(found) ? "_" : " ").repeat(found.length),
  )

/** Only a query that changes nothing can stand inside another. */
const isPlainQuery = (code: string) =>
  /^\s*(select|values|table|\()/i.test(code) || /^\s*with\b(?![^]*\b(insert|update|delete|merge)\b)/i.test(code)

const withExactValues = (selected: Record<string, unknown>) => {
  const { [exactColumn]: text, [fromColumn]: from, [untilColumn]: until, ...row } = selected
  // PostgreSQL's infinities mean that there is no bound.
  if (typeof from === "string") row["from"] = from === "-infinity" ? null : from
  if (typeof until === "string") row["until"] = until === "infinity" ? null : until
  if (typeof text !== "string" || typeof row["payload"] === "string") return row
  const marked = markNumbers(text)
  return marked === text ? row : { ...row, payload: JSON.parse(marked) as unknown }
}

/**
 * The rows of a source's query. Some columns are also selected as text, because the driver would round the numbers of a
 * JSON payload, and would give a date in `from` or `until` as midnight in UTC, and not as a day of the schedule's zone.
 */
export const queryRows = (query: string) =>
  Cronqueue.use(({ sql }) => {
    const code = codeOf(query)
    if (!isPlainQuery(code)) return sql.unsafe<Record<string, unknown>>(query)
    const inner = query.slice(0, /;[\s;]*$/.exec(code)?.index)
    return Effect.map(
      sql.unsafe<Record<string, unknown>>(
        `select entry.*, (cronqueue_row -> 'payload')::text as ${exactColumn},
          cronqueue_row ->> 'from' as ${fromColumn}, cronqueue_row ->> 'until' as ${untilColumn}
        from (${inner}\n) entry, to_json(entry.*) cronqueue_row`,
      ),
      (rows) => rows.map(withExactValues),
    )
  })
