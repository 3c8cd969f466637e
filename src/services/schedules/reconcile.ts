import { Array as Arr, Effect } from "effect"
import { announce, Cronqueue, transaction } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { saveCalendar } from "./calendar-store.ts"
import { type EntryProblem, type PreparedEntry, prepareEntries } from "./prepare.ts"
import type { CalendarSource, RegisteredSource } from "./registered-source.ts"
import { deleteSchedules, retireSchedules, saveEntries } from "./store.ts"

const COMPARE_CHUNK = 10_000
const WRITE_CHUNK = 2000
const PROBLEMS_KEPT = 20

/** What one read of a source changed. */
export interface SyncReport {
  readonly added: number
  readonly changed: number
  readonly stopped: number
  readonly problems: ReadonlyArray<EntryProblem>
}

/** Other revisions of this source that a live worker declares, and whether each is newer. Forgets the dead ones. */
const rivalsOf = Effect.fnUntraced(function* ({ name, revision }: RegisteredSource, rank: number) {
  const { sql } = yield* Cronqueue
  const others = yield* sql<{ revision: string; newer: boolean; live: boolean }>`
    select revision, rank > ${rank} as newer,
      exists (select from cronqueue.worker where sources->>s.name = s.revision) as live
    from cronqueue.source s where name = ${name} and revision <> ${revision}`
  for (const dead of others.filter(({ live }) => !live)) {
    yield* sql`
      delete from cronqueue.source where ctid = (
        select ctid from cronqueue.source where name = ${name} and revision = ${dead.revision} for update skip locked)`
  }
  return new Map(others.filter(({ live }) => live).map((other) => [other.revision, other]))
})

interface StoredHash {
  readonly id: number
  readonly key: string
  readonly hash: string
  readonly revision: string
  readonly retired: boolean
}

const compare = Effect.fnUntraced(function* (
  source: RegisteredSource,
  rank: number,
  entries: ReadonlyMap<string, PreparedEntry>,
  listed: ReadonlySet<string>,
) {
  const { sql } = yield* Cronqueue
  const rivals = yield* rivalsOf(source, rank)
  const unseen = new Map(entries)
  const changed: Array<PreparedEntry> = []
  const missing: Array<number> = []
  for (let after: string | undefined = ""; after !== undefined;) {
    const rows: ReadonlyArray<StoredHash> = yield* sql<StoredHash>`
      select id::float8, key, hash, revision, retired_at is not null as retired from cronqueue.schedule
      where source = ${source.name} and key > ${after} order by key limit ${COMPARE_CHUNK}`
    for (const { id, key, hash, revision, retired } of rows) {
      const [entry, rival] = [entries.get(key), rivals.get(revision)]
      unseen.delete(key)
      // In a rolling deploy the newer revision decides a shared key, and neither stops what only the other lists.
      if (entry === undefined) {
        if (!listed.has(key) && !retired && rival === undefined) missing.push(id)
      } else if (!rival?.newer && (retired || hash !== entry.hash || revision !== source.revision)) {
        changed.push(entry)
      }
    }
    after = rows[COMPARE_CHUNK - 1]?.key
  }
  return { added: [...unseen.values()], changed, missing }
})

/** Makes a source's schedules match the rows that its read number `read` gave: wholly or not at all. */
export const reconcile = Effect.fnUntraced(function* (source: RegisteredSource, read: number, rows: Iterable<unknown>) {
  const { sql } = yield* Cronqueue
  const { entries, listed, problems } = yield* prepareEntries(rows, source)
  // A renamed column or an error report in place of the list must not stop every schedule.
  if (listed.size === 0 && problems[0]) return yield* Effect.fail(`No row has a key. ${problems[0].message}`)
  const thisRevision = sql`name = ${source.name} and revision = ${source.revision}`
  const lock = sql`hashtext('cronqueue.source'), hashtext(${source.name})`
  const markApplied = sql`
    update cronqueue.source
    set read_applied = ${read}, read_at = cronqueue.now(), entries = ${entries.size}, error = null,
      failing_since = null, bad_entries = ${problems.length}, problems = ${json(problems.slice(0, PROBLEMS_KEPT))}
    where ${thisRevision} and read_applied < ${read}`
  const unchanged: SyncReport = { added: 0, changed: 0, stopped: 0, problems }

  // Nearly every read finds nothing new, which the sum of the hashes shows in one statement.
  let sum = 0n
  for (const { hash } of entries.values()) sum += BigInt(`0x${hash}`)
  const matched = yield* sql`${markApplied}
    and pg_try_advisory_xact_lock(${lock})
    and not exists (select from cronqueue.source where name = ${source.name} and revision <> ${source.revision})
    and (select coalesce(sum(('x' || hash)::bit(60)::bigint), 0) from cronqueue.schedule
         where source = ${source.name} and retired_at is null) = ${String(sum)}::text::numeric
    returning 1`
  if (matched.length > 0) return unchanged

  return yield* transaction(
    Effect.gen(function* (): Effect.fn.Return<SyncReport, unknown, Cronqueue> {
      const [current] = yield* sql<{ rank: number }>`
        select rank::float8 from cronqueue.source where ${thisRevision} and read_applied < ${read} for update`
      if (current === undefined) return unchanged
      yield* sql`select pg_advisory_xact_lock(${lock})::text`

      const { added, changed, missing } = yield* compare(source, current.rank, entries, listed)
      for (const chunk of Arr.chunksOf([...added, ...changed], WRITE_CHUNK)) yield* saveEntries(source, chunk)
      for (const ids of Arr.chunksOf(missing, WRITE_CHUNK)) {
        yield* source.deletesMissing ? deleteSchedules(ids) : retireSchedules(ids, source.revision)
      }
      yield* markApplied
      if (added.length + changed.length + missing.length > 0) yield* announce({ _tag: "SchedulesChanged" })
      return { added: added.length, changed: changed.length, stopped: missing.length, problems }
    }),
  )
})

/** Makes a calendar match the rows that its source's read number `read` gave. */
export const reconcileCalendar = Effect.fnUntraced(function* (
  source: RegisteredSource,
  calendar: CalendarSource,
  read: number,
  rows: ReadonlyArray<unknown>,
) {
  const { sql } = yield* Cronqueue
  const days = yield* calendar.read(rows)
  const changed = yield* transaction(
    Effect.gen(function* () {
      const [current] = yield* sql<{ rank: number; isFirst: boolean }>`
        update cronqueue.source
        set read_applied = ${read}, read_at = cronqueue.now(), entries = ${rows.length}, error = null, failing_since = null
        where name = ${source.name} and revision = ${source.revision} and read_applied < ${read}
        returning rank::float8, not exists (select from cronqueue.calendar where name = ${calendar.name}) as "isFirst"`
      if (current === undefined) return 0
      // In a rolling deploy the newer revision decides.
      if ([...(yield* rivalsOf(source, current.rank)).values()].some(({ newer }) => newer)) return 0
      if (current.isFirst) {
        // Entries that were refused for want of this calendar need not wait for their source's next period.
        yield* sql`update cronqueue.source set begun_at = null where bad_entries > 0`
        yield* announce({ _tag: "SourcesChanged" })
      }
      return yield* saveCalendar(calendar.name, days)
    }),
  )
  const report: SyncReport = { added: 0, changed, stopped: 0, problems: [] }
  return report
})
