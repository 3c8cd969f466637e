import { Effect } from "effect"
import { markNumbers } from "../../domain/json/exact.ts"
import { Cronqueue } from "../cronqueue.ts"

const exactColumn = "cronqueue_exact_payload"

/** Only a query that reads can stand inside another. */
const isPlainQuery = (query: string) => {
  const code = query.replaceAll(/--.*|\/\*[^]*?\*\//g, "")
  return /^\s*(select|values|table|\()/i.test(code) || /^\s*with\b(?![^]*\b(insert|update|delete|merge)\b)/i.test(code)
}

const withExactPayload = ({ [exactColumn]: text, ...row }: Readonly<Record<string, unknown>>) => {
  if (typeof text !== "string" || typeof row["payload"] === "string") return row
  const marked = markNumbers(text)
  return marked === text ? row : { ...row, payload: JSON.parse(marked) as unknown }
}

/** The rows of a source's query. The driver would round the numbers of a JSON payload, so it is also selected as text. */
export const queryRows = (query: string) =>
  Cronqueue.use(({ sql }) => {
    if (!isPlainQuery(query)) return sql.unsafe<Record<string, unknown>>(query)
    const inner = query.replace(/;(\s|;|--.*$|\/\*[^]*?\*\/)*(?![^])/m, "")
    return Effect.map(
      sql.unsafe<Record<string, unknown>>(
        `select entry.*, (to_json(entry.*) -> 'payload')::text as ${exactColumn} from (${inner}\n) entry`,
      ),
      (rows) => rows.map(withExactPayload),
    )
  })
