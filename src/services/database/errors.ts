import type { SqlError } from "effect/sql/SqlError"
import { sqlStateOf } from "./pool/failures.ts"

export { sqlStateOf }

/** What the engine's SQL raises for a job that it cannot accept. The message is fit to show. */
export const refusedCode = "CQ001"

/**
 * What a failed statement says about sending it again.
 * - `outage`: the database is away or cannot write, so every statement fails alike.
 * - `contention`: another transaction was in the way.
 * - `refusal`: the data itself is at fault, and will be the next time too.
 * - `other`: anything else, such as an error raised by someone's trigger.
 */
export const troubleOf = (error: SqlError): "outage" | "contention" | "refusal" | "other" => {
  const code = sqlStateOf(error)
  if (code === undefined || /^(08|25|28|3D|53|57P|58)/.test(code)) return "outage"
  if (/^(40|55P03|57014)/.test(code)) return "contention"
  return code === refusedCode || /^(22|23|54)/.test(code) ? "refusal" : "other"
}
