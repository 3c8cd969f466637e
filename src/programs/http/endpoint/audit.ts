import { Effect } from "effect"
import { recordAudit } from "../../../services/operations/audit.ts"
import { CurrentCaller } from "./access.ts"

/**
 * Writes a line in the audit log in the caller's name: `audit("job.retry", "job 12")`.
 * Call it once the action has succeeded, and keep secrets out of `details`.
 */
export const audit = (action: string, target: string, details?: object) =>
  Effect.flatMap(CurrentCaller, (caller) => recordAudit({ actor: caller.name, action, target, details }))
