import { Effect } from "effect"
import { Command } from "effect/cli"
import { numberSetting } from "./host/settings.ts"
import { numberFlag, optional, textFlag, toggleFlag } from "./kit/flags.ts"
import { Host } from "./kit/host.ts"
import { JsonOutput, print } from "./kit/output.ts"

// Node can wait only for the processes that it started itself.
const withoutInit =
  "This is process 1, so any process that a command leaves behind stays as a zombie. " +
  "Start it under an init, such as tini or docker run --init"

export const serve = Command.make(
  "serve",
  {
    host: optional(textFlag("host", "The address to listen on (CRONQUEUE_HOST); default 127.0.0.1")),
    port: optional(numberFlag("port", "The port (CRONQUEUE_PORT), or 0 for any free one; default 4280", 0, 65_535)),
    concurrency: optional(
      numberFlag("concurrency", "How many jobs run at once (CRONQUEUE_CONCURRENCY); default 24", 1, 10_000),
    ),
    manual: toggleFlag("manual", "Run jobs only when ticked, by /cron/tick or by cronqueue tick"),
  },
  Effect.fnUntraced(function* (flags) {
    const host = flags.host ?? (process.env["CRONQUEUE_HOST"] || undefined)
    const port = flags.port ?? (yield* numberSetting("CRONQUEUE_PORT", 0, 65_535))
    const { url } = yield* Host.use(({ serve }) => serve({ ...flags, host, port }))
    yield* Effect.logInfo(`Serving the dashboard and the API at ${url}`)
    if (flags.manual) yield* Effect.logInfo(`Jobs run only when ticked: call ${url}/cron/tick every minute`)
    if (process.pid === 1) yield* Effect.logWarning(withoutInit)
    if (yield* JsonOutput) yield* print({ url }, () => url)
    return yield* Effect.onInterrupt(Effect.never, () =>
      Effect.logInfo("Stopping once the running jobs have finished. Another signal stops at once"),
    )
  }),
).pipe(Command.withDescription("Run the engine, the API and the dashboard until SIGTERM or Ctrl-C."))
