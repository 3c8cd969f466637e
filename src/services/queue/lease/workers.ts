import { Duration, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { callWithEvents, Cronqueue, type EngineParts } from "../../cronqueue.ts"
import { pgliteOf } from "../../database/pglite.ts"
import { json, numbers, parsed } from "../../database/values.ts"
import type { WorkerIdentity } from "../claim/claim.ts"

export type WorkerMode = "serve" | "pass"

const neverLapsesMs = 1e13

/** The embedded database's folder lock stands in for leases, and the test kit renews none unless asked. */
export const leasesLapse = ({ embedded, settings }: EngineParts): boolean => settings.polls && !embedded

/** Takes a lease under a new identity. */
export const registerWorker = Effect.fnUntraced(function* (
  mode: WorkerMode,
  /** The revision of each source that it declares. */
  sources: Readonly<Record<string, string>>,
): Effect.fn.Return<WorkerIdentity, SqlError, Cronqueue> {
  const engine = yield* Cronqueue
  const { sql, settings, registry } = engine
  const rows = yield* sql<WorkerIdentity>`
    insert into cronqueue.worker (name, mode, concurrency, types, sources, lease_ms)
    values (${settings.name}, ${mode}, ${settings.concurrency}, ${[...registry.handlers.keys()]}::text[],
      ${json(sources)}, ${leasesLapse(engine) ? Duration.toMillis(settings.lease) : neverLapsesMs}::float8)
    returning id, epoch`
  return rows[0]!
})

/** Whatever the worker still owns is then rescued. */
export const removeWorker = (id: number) =>
  Cronqueue.use(({ sql }) => Effect.asVoid(sql`delete from cronqueue.worker where id = ${id}`))

const opened = new WeakSet<object>()

/** Workers that an embedded database had before this process opened it are certainly dead. */
export const removeEarlierWorkers = Cronqueue.use(({ sql }) => {
  const pglite = pgliteOf(sql)
  if (pglite === undefined || opened.has(pglite)) return Effect.void
  opened.add(pglite)
  return Effect.asVoid(sql`delete from cronqueue.worker`)
})

/** Whether any instance is running jobs by itself, rather than waiting to be ticked. */
export const isServed: Effect.Effect<boolean, SqlError, Cronqueue> = Cronqueue.use(({ sql, embedded, mode }) =>
  embedded
    ? Effect.succeed(mode === "serve")
    : Effect.map(
        sql`select 1 from cronqueue.worker where mode = 'serve' and seen_at > cronqueue.now() - cronqueue.ms(lease_ms) limit 1`,
        (rows) => rows.length > 0,
      ),
)

export interface Beat {
  readonly cancel: ReadonlyArray<readonly [id: number, run: number]>
  /** Work that is still undone, in case its first announcement was lost. */
  readonly overdue: ReadonlyArray<"NotificationStored" | "BatchesUnsettled" | "OrderUnsettled">
  /** Until another worker is next due to be suspected or revoked. */
  readonly lapseInMs: number | null
}

/** Renews the lease. Null when it has been revoked. */
export const beat = (id: number) =>
  Cronqueue.use(({ sql, bus }) =>
    Effect.map(sql`select cronqueue.beat(${id}::int, ${bus.origin})`.values, parsed<Beat | null>),
  )

/** After this, no earlier claim of the worker can take effect. Null when it has been revoked. */
export const fenceClaims = (id: number) =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql`select cronqueue.fence_claims(${id}::int)`.values,
      parsed<{ epoch: number; owned: Array<{ id: number; run: number }> } | null>,
    ),
  )

/** Hands back rows of the worker's that it never started. */
export const giveBackRows = Effect.fnUntraced(function* (
  workerId: number,
  rows: ReadonlyArray<{ readonly id: number; readonly run: number }>,
) {
  const { sql } = yield* Cronqueue
  const byId = rows.toSorted((a, b) => a.id - b.id)
  const ids = numbers(byId.map(({ id }) => id))
  const runs = numbers(
    byId.map(({ run }) => run),
    "int",
  )
  const endings = json({ rest: { outcome: "unstarted" } })
  yield* callWithEvents(sql`cronqueue.end_runs(row(${workerId}::int, ${ids}, ${runs}, null, null, ${endings}))`)
})
