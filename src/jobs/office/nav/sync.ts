import { Effect, Result } from "effect"
import { SqlClient } from "effect/sql"
import { Engine, type Run } from "../../../index.ts"
import { credentialsOf } from "../companies/credentials.ts"
import { clearFailure, noteFailure } from "../companies/evidence.ts"
import type { OfficeError } from "../shared/failure.ts"
import { NavClient } from "./client/client.ts"
import { drawNavRate } from "./client/rate.ts"
import { type Direction, directions, longestWindowMs } from "./client/protocol.ts"
import { retryDownloads } from "./recovery.ts"
import { storeHeaders } from "./store-headers.ts"

/** How far before its cursor a sync starts, for reports that NAV lists late. */
const overlapMs = 30 * 60_000
/** A window that times out is halved, down to this. A shorter one that times out means that NAV is down. */
const shortestWindowMs = 6 * 3_600_000

const foundSummary = (company: string, found: number) =>
  found === 0
    ? { en: "No new invoices", hu: "Nincs új számla" }
    : {
        en: `${company}: ${found} new ${found === 1 ? "invoice" : "invoices"} from NAV`,
        hu: `${company}: ${found} új számla a NAV-tól`,
      }

/** Reads digests for one run. `granted` says that its claim already paid for the first request. */
const digestReader = Effect.fnUntraced(function* (run: Run, granted: boolean) {
  const client = yield* NavClient
  const companyId = run.tenant ?? ""
  const { name, user } = yield* credentialsOf(companyId)
  // A retry sees the earlier attempt's invoices as known, but they are still news to the company's users.
  let found = typeof run.checkpoint === "number" ? run.checkpoint : 0
  let requests = 0
  run.report({ found, summary: foundSummary(name, found) })

  const readWindow = Effect.fnUntraced(function* (direction: Direction, from: Date, to: Date) {
    for (let page = 1, pages = 1; page <= pages; page++) {
      if (requests++ > 0 || !granted) yield* drawNavRate
      const digest = yield* client.digestPage(user, { direction, from, to, page })
      pages = digest.pages
      if (digest.unreadable > 0) {
        yield* Effect.logWarning(`Left out ${digest.unreadable} ${direction} digest rows that name no invoice.`)
      }
      const stored = yield* storeHeaders(companyId, direction, digest.headers)
      if (stored === 0) continue
      found += stored
      run.report({ found, summary: foundSummary(name, found) })
      yield* run.saveCheckpoint(found)
    }
  })

  /** Reads a span window by window, and calls `covered` with the end of each once all its pages are stored. */
  return Effect.fnUntraced(function* <E = never>(
    direction: Direction,
    span: { readonly from: Date; readonly to: Date },
    covered?: (upTo: Date) => Effect.Effect<unknown, E>,
  ) {
    let lengthMs = longestWindowMs
    for (let from = span.from; from < span.to;) {
      const to = new Date(Math.min(from.getTime() + lengthMs, span.to.getTime()))
      const result = yield* Effect.result(readWindow(direction, from, to))
      if (Result.isSuccess(result)) {
        if (covered) yield* covered(to)
        from = to
        continue
      }
      lengthMs = Math.ceil((to.getTime() - from.getTime()) / 2)
      const timedOut = result.failure._tag === "NavUnavailable" && result.failure.timedOut
      if (!timedOut || lengthMs < shortestWindowMs) return yield* Effect.fail(result.failure)
      yield* Effect.logWarning(`NAV timed out. Asking for ${Math.round(lengthMs / 3_600_000)} hours at a time.`)
    }
  })
})

const sayAboutCompany = new Set([
  "NavAccessDenied",
  "NavRequestRefused",
  "NavUnavailable",
  "NavUnexpectedReply",
  "VaultError",
])

/** Lets the company's state follow how a sync ended. */
const asEvidence = <E extends OfficeError, R>(sync: Effect.Effect<void, E, R>, run: Run) =>
  sync.pipe(
    Effect.tapError((error) =>
      sayAboutCompany.has(error._tag) ? noteFailure(run.tenant ?? "", error, run.id) : Effect.void,
    ),
    Effect.tap(() => clearFailure(run.tenant ?? "")),
  )

/** Stores the headers of a chosen window and retries its failed downloads. It leaves the cursors alone. */
export const syncWindow = Effect.fnUntraced(
  function* (run: Run, window: { readonly from: Date; readonly to: Date }, { granted }: { readonly granted: boolean }) {
    const read = yield* digestReader(run, granted)
    yield* retryDownloads(run.tenant ?? "", window)
    for (const direction of directions) yield* read(direction, window)
  },
  (sync, run) => asEvidence(sync, run),
)

/** Stores the headers from each direction's cursor up to now. */
export const syncFromCursors = Effect.fnUntraced(
  function* (run: Run) {
    const sql = yield* SqlClient.SqlClient
    const read = yield* digestReader(run, false)
    const now = yield* Engine.now
    // A cursor counts only while it reaches back to sync_from, so moving that date earlier fetches the history.
    const cursors = yield* sql<{ direction: Direction; syncFrom: Date; syncedTo: Date | null }>`
      select d.direction, c.sync_from as "syncFrom", k.synced_to as "syncedTo"
      from office.company c
      cross join (values ('INBOUND'), ('OUTBOUND')) as d (direction)
      left join office.nav_cursor k on k.company_id = c.id and k.direction = d.direction and k.synced_from <= c.sync_from
      where c.id = ${run.tenant} order by d.direction`
    for (const { direction, syncFrom, syncedTo } of cursors) {
      const from = new Date(Math.max(syncFrom.getTime(), (syncedTo?.getTime() ?? 0) - overlapMs))
      yield* read(
        direction,
        { from, to: now },
        (upTo) => sql`
          insert into office.nav_cursor values (${run.tenant}, ${direction}, ${syncFrom}, ${upTo})
          on conflict (company_id, direction) do update set synced_from = excluded.synced_from, synced_to = excluded.synced_to`,
      )
    }
  },
  (sync, run) => asEvidence(sync, run),
)
