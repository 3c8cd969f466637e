import { Schema } from "effect"
import { Id, Instant } from "./fields.ts"

/** One thing that an operator did. */
export const AuditEntry = Schema.Struct({
  id: Id,
  at: Instant,
  actor: Schema.String,
  /** Noun and verb, such as `job.retry` or `switch.set`. */
  action: Schema.String,
  target: Schema.String,
  details: Schema.Json,
}).annotate({ identifier: "AuditEntry" })
export type AuditEntry = typeof AuditEntry.Type
