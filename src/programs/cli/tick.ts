import { Effect } from "effect"
import { Command } from "effect/cli"
import { HttpClient } from "effect/http"
import { HttpApiClient } from "effect/http-api"
import { SystemApi } from "../http/api/system.ts"
import { numberFlag, optional } from "./kit/flags.ts"
import { Host } from "./kit/host.ts"
import { count, print } from "./kit/output.ts"
import { formatDuration } from "./kit/time.ts"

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
    const http = yield* Host.use((host) => host.httpClientForPass)
    const api = http && (yield* Effect.provideService(HttpApiClient.fromGroup(SystemApi), HttpClient.HttpClient, http))
    const pass = api === undefined ? lockedOut : yield* api.tick({ payload })
    yield* print(pass, () =>
      pass.locked
        ? "Locked out: another pass is running."
        : `Processed ${count(pass.processed, "job")} in ${formatDuration(pass.durationMs)}: ${pass.succeeded} succeeded, ` +
          `${pass.retried} retried, ${pass.failed} failed, ${pass.skipped} skipped. Stopped by: ${pass.stoppedBy}.`,
    )
  }),
).pipe(
  Command.withDescription("Run one pass and exit: for a crontab. While another pass runs it says so, and exits 0."),
)
