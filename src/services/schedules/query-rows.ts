import { Effect } from "effect"
import { markNumbers } from "../../domain/json/exact.ts"
import { Cronqueue } from "../cronqueue.ts"

const exactColumn = "cronqueue_exact_payload"

/** A query with blanks for its comments and quoted text, so that all else keeps its place. */
const codeOf = (query: string) =>
  query.replaceAll(/'[^']*'|"[^"]*"|--.*|\/\*[^]*?\*\//g, (found) =>
    (/^['"]/.test(found) ? "_" : " ").repeat(found.length),
  )

/** Only a query that changes nothing can stand inside another. */
const isPlainQuery = (code: string) =>
  /^\s*(select|values|table|\()/i.test(code) || /^\s*with\b(?![^]*\b(insert|update|delete|merge)\b)/i.test(code)

const withExactPayload = ({ [exactColumn]: text, ...row }: Readonly<Record<string, unknown>>) => {
  if (typeof text !== "string" || typeof row["payload"] === "string") return row
  const marked = markNumbers(text)
  return marked === text ? row : { ...row, payload: JSON.parse(marked) as unknown }
}

/** The rows of a source's query. The driver would round the numbers of a JSON payload, so it is also selected as text. */
export const queryRows = (query: string) =>
  Cronqueue.use(({ sql }) => {
    const code = codeOf(query)
    if (!isPlainQuery(code)) return sql.unsafe<Record<string, unknown>>(query)
    const inner = query.slice(0, /;[\s;]*$/.exec(code)?.index)
    return Effect.map(
      sql.unsafe<Record<string, unknown>>(
        `select entry.*, (to_json(entry.*) -> 'payload')::text as ${exactColumn} from (${inner}\n) entry`,
      ),
      (rows) => rows.map(withExactPayload),
    )
  })
