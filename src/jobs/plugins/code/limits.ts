import { Predicate } from "effect"
import type { JobResult, Logger, LogLevel, LogLine } from "../shared/contract.ts"
import { asText } from "./text.ts"

const maxLines = 200
const maxLineLength = 1000
const maxSummaryLength = 1000
const maxResultBytes = 16_384

/** A handler's result as it is kept. */
export interface KeptResult extends JobResult {
  /** Set where `data` was dropped for being too large or not JSON. */
  readonly truncated?: true
}

/** Keeps a string `summary` and an object `data`, or only the summary where both cannot be stored. */
export const keepResult = (returned: unknown): KeptResult | null => {
  if (!Predicate.isObject(returned)) return null
  const { summary, data } = returned
  const head = typeof summary === "string" ? { summary: summary.slice(0, maxSummaryLength) } : {}
  if (typeof data !== "object" || data === null) return "summary" in head ? head : null
  try {
    const json = JSON.stringify({ ...head, data })
    if (Buffer.byteLength(json) <= maxResultBytes) return JSON.parse(json) as KeptResult
  } catch {
    // A cycle or a bigint: the work is done, so the run still succeeds.
  }
  return { ...head, truncated: true }
}

/** A logger that passes on the first 200 lines. `finish` adds one that counts the rest. */
export const makeLogger = (write: (line: LogLine) => void) => {
  let lines = 0
  const at = (level: LogLevel) => (value: unknown) => {
    if (++lines > maxLines) return
    const text = asText(value)
    write({ level, message: text.length > maxLineLength ? `${text.slice(0, maxLineLength)}…` : text })
  }
  const logger: Logger = { info: at("info"), warn: at("warn"), error: at("error") }
  const finish = () => {
    if (lines > maxLines) write({ level: "warn", message: `${lines - maxLines} more log lines were dropped` })
  }
  return { logger, finish }
}
