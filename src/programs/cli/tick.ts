import { Effect, LogLevel } from "effect"
import { Command } from "effect/cli"
import { HttpClient } from "effect/http"
import { HttpApiClient } from "effect/http-api"
import { SystemApi } from "../http/api/system.ts"
import { type PassSummary, summaryLine } from "../tick.ts"
import { numberFlag, optional } from "./kit/flags.ts"
import { Host } from "./kit/host.ts"
import { JsonOutput, print } from "./kit/output.ts"

const lockedOut = {
  locked: true,
  processed: 0,
  succeeded: 0,
  retried: 0,
  failed: 0,
  skipped: 0,
  durationMs: 0,
  stoppedBy: "locked",
}

export const tick = Command.make(
  "tick",
  {
    budgetSeconds: optional(numberFlag("budget", "Seconds in which jobs may start, from 5 to 55; default 45", 5, 55)),
    maxJobs: optional(numberFlag("max-jobs", "The most jobs to start; default 200")),
  },
  Effect.fnUntraced(function* (payload) {
    const way = yield* Host.use((host) => host.wayToPass)
    const api =
      way && (yield* Effect.provideService(HttpApiClient.fromGroup(SystemApi), HttpClient.HttpClient, way.client))
    const pass = api === undefined ? lockedOut : yield* api.tick({ payload })
    // A pass in this process logs the same line, and one terminal would show it twice.
    const onScreen =
      way?.inProcess && process.stdout.isTTY && process.stderr.isTTY && (yield* LogLevel.isEnabled("Info"))
    if (onScreen && !(yield* JsonOutput)) return
    yield* print(pass, () => (pass.locked ? "Locked out: another pass is running." : summaryLine(pass as PassSummary)))
  }),
).pipe(
  Command.withDescription("Run one pass and exit: for a crontab. While another pass runs it says so, and exits 0."),
)
