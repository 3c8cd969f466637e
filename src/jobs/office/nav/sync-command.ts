import { Clock, Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { apiClient, CommandFailed, count, optional, print, progressBar, textFlag, toggleFlag } from "../../../cli.ts"
import { type ManualSync, NavApi } from "./api.ts"

/** With an error in sight and no progress for this long, the work is waiting out a retry or an outage. */
const patienceMs = 5000

const follow = Effect.fnUntraced(function* (
  api: Effect.Success<ReturnType<typeof apiClient<typeof NavApi>>>,
  sync: ManualSync,
) {
  const bar = yield* progressBar
  let moved = { at: yield* Clock.currentTimeMillis, done: 0 }
  while (true) {
    const progress = yield* api.follow({ payload: sync })
    const now = yield* Clock.currentTimeMillis
    if (progress.done !== moved.done) moved = { at: now, done: progress.done }
    yield* bar.update(progress.done, progress.total, `${count(progress.found, "new invoice")}`)
    if (progress.finished || (progress.heldBy !== null && now - moved.at > patienceMs)) return progress
    yield* Effect.sleep("500 millis")
  }
}, Effect.scoped)

const dateFlag = (name: string, description: string) => textFlag(name, description).pipe(Flag.withMetavar("DATE"))

const sync = Command.make(
  "sync",
  {
    company: optional(textFlag("company", "The company's tax number or id. Default: all")),
    group: optional(textFlag("group", "Only this group's companies")),
    from: dateFlag("from", "The first day on which NAV received the invoices"),
    to: dateFlag("to", "The last day"),
    background: toggleFlag("background", "Only start it, and leave the work to serve or tick"),
  },
  Effect.fn(function* ({ background, ...payload }) {
    const api = yield* apiClient(NavApi)
    const started = yield* api.sync({ payload })
    const where = started.batchId === null ? "cronqueue status" : `cronqueue batches show ${started.batchId}`
    const companies = count(started.companies, "company", "companies")
    if (background) return yield* print(started, () => `Started the sync of ${companies}. Follow it with: ${where}`)

    const progress = yield* follow(api, started)
    yield* print({ ...started, ...progress }, () => `${count(progress.found, "new invoice")} for ${companies}.`)
    if (!progress.finished) {
      return yield* new CommandFailed({
        message: `The sync is not finished, and goes on under serve or tick. ${progress.heldBy} Follow it with: ${where}`,
      })
    }
    if (progress.failed > 0) {
      const causes = progress.errors.map(({ companyId, message }) => `${companyId}: ${message}`)
      return yield* new CommandFailed({
        message: [`${count(progress.failed, "job")} of the sync failed.`, ...causes].join(
          causes.length > 1 ? "\n" : " ",
        ),
      })
    }
  }),
).pipe(
  Command.withShortDescription("Fetch the invoices that NAV received between two days"),
  Command.withDescription(
    "Fetch the invoices that NAV received between two days. Up to 7 days run at once; more run as a batch",
  ),
)

export const nav = Command.make("nav").pipe(
  Command.withDescription("Sync invoices from NAV by hand"),
  Command.withSubcommands([sync]),
)
