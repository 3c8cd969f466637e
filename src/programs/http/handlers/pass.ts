import { Duration, Effect } from "effect"
import { HttpServerRequest } from "effect/http"
import { readStatus } from "../../../services/operations/status.ts"
import { tick } from "../../tick.ts"
import { CurrentCaller } from "../endpoint/access.ts"
import { InternalError } from "../api/errors.ts"
import { Mount, outliveRequest } from "../endpoint/mount.ts"

/** Runs a pass that outlives its request: a caller that stops waiting must not interrupt the jobs. */
export const runPass = Effect.fnUntraced(function* (limits: {
  readonly budgetSeconds?: number | undefined
  readonly maxJobs?: number | undefined
}) {
  const budget = limits.budgetSeconds === undefined ? undefined : Duration.seconds(limits.budgetSeconds)
  const pass = outliveRequest(tick({ budget, maxJobs: limits.maxJobs }))
  return yield* Effect.mapError(pass, ({ message }) => new InternalError({ message }))
})

// The Host header is the caller's text, and this goes into a shell.
const plainHost = /^[\w.:[\]-]+$/

const curlCommand = Effect.gen(function* () {
  const { path, access } = yield* Mount
  const { host = "", "x-forwarded-proto": protocol } = (yield* HttpServerRequest.HttpServerRequest).headers
  if (!plainHost.test(host)) return "cronqueue tick"
  const { isLocal } = yield* CurrentCaller
  const variable = access.cronSecret ? "CRONQUEUE_SECRET" : isLocal ? undefined : "CRONQUEUE_ADMIN_TOKEN"
  const header = variable === undefined ? "" : ` -H "Authorization: Bearer $${variable}"`
  return `curl -fsS -o /dev/null -X POST${header} '${protocol === "https" ? "https" : "http"}://${host}${path}/cron/tick'`
})

/** Status, with the crontab line that reaches this very server. */
export const servedStatus = Effect.gen(function* () {
  const { tickCommand } = yield* Mount
  return yield* readStatus(tickCommand ?? (yield* curlCommand))
})
