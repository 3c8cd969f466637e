import { Duration, Effect, LogLevel } from "effect"
import { Command } from "effect/cli"
import { HttpClient } from "effect/http"
import { HttpApiClient } from "effect/http-api"
import { SystemApi } from "../http/api/system.ts"
import { type PassSummary, summaryLine, tick as runPass } from "../tick.ts"
import { numberFlag, optional } from "./kit/flags.ts"
import { Host, type WayToPass } from "./kit/host.ts"
import { JsonOutput, print } from "./kit/output.ts"

const nothingDone = { processed: 0, succeeded: 0, retried: 0, failed: 0, skipped: 0, durationMs: 0 }

const passBy = Effect.fnUntraced(function* (
  way: WayToPass,
  limits: { readonly budgetSeconds: number | undefined; readonly maxJobs: number | undefined },
) {
  if (way._tag === "LockedOut") return { locked: true, ...nothingDone, stoppedBy: "locked" } satisfies PassSummary
  if (way._tag === "Served") {
    const api = yield* Effect.provideService(HttpApiClient.fromGroup(SystemApi), HttpClient.HttpClient, way.client)
    return (yield* api.tick({ payload: limits })) as PassSummary
  }
  // This runs every minute, so it skips building the API's routes for the sake of one call.
  const budget = limits.budgetSeconds === undefined ? undefined : Duration.seconds(limits.budgetSeconds)
  return yield* Effect.provideContext(runPass({ budget, maxJobs: limits.maxJobs }), way.engine)
})

export const tick = Command.make(
  "tick",
  {
    budgetSeconds: optional(numberFlag("budget", "Seconds in which jobs may start, from 5 to 55; default 45", 5, 55)),
    maxJobs: optional(numberFlag("max-jobs", "The most jobs to start; default 200")),
  },
  Effect.fnUntraced(function* (limits) {
    const way = yield* Host.use((host) => host.wayToPass)
    const pass = yield* passBy(way, limits)
    // A pass in this process logs the same line, and one terminal would show it twice.
    const onScreen = way._tag === "Here" && process.stdout.isTTY && process.stderr.isTTY
    if (onScreen && (yield* LogLevel.isEnabled("Info")) && !(yield* JsonOutput)) return
    yield* print(pass, () => (pass.locked ? "Locked out: another pass is running." : summaryLine(pass)))
  }),
).pipe(
  Command.withDescription("Run one pass and exit: for a crontab. While another pass runs it says so, and exits 0."),
)
