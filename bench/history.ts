import { loadAndDrain } from "./queue/drive.ts"
import type { Scenario, Template, Trial } from "./scenario.ts"
import { built } from "./support/built.ts"
import { query, queryNumber } from "./support/database.ts"
import { now, until } from "./support/time.ts"

const days = 30

/** Writes the runs of some days of a month that ends now. One in fifty failed. */
const runsOf = (perDay: number, firstDay: number, lastDay: number, end: Date) => `
  insert into cronqueue.history
    (id, created_at, run_at, started_at, finished_at, run, attempts, worker_id, priority, outcome, type, tenant, payload)
  select n, at, at, at, at, 1, 1, 1, 0, case when n % 50 = 0 then 'failed' else 'succeeded' end, 'work', '', '{"n":0}'
  from generate_series(${firstDay * perDay + 1}, ${(lastDay + 1) * perDay}) n,
    lateral (select timestamptz '${end.toISOString()}' - interval '24 hours' * (${days} - n::float8 / ${perDay}) as at) t`

/** A month of history: in one table, or in a partition for each day and one ahead, as the engine leaves a busy one. */
function monthOf(rows: number, layout: "whole" | "partitioned"): Template {
  const perDay = Math.ceil(rows / days)
  const partition = (day: number) => `
    create table cronqueue.history_from_${day * perDay + 1} partition of cronqueue.history
    for values from (${day * perDay + 1}) to (${(day + 1) * perDay + 1});`
  return {
    name: `history_${layout}_${rows}`,
    async load(url) {
      const { Migrations } = await built()
      await query(url, Migrations.print(Migrations.engine))
      const end = new Date()
      if (layout === "whole") {
        await query(url, runsOf(perDay, 0, days - 1, end))
      } else {
        await query(url, Array.from({ length: days + 1 }, (_, day) => partition(day)).join(""))
        const halves = [runsOf(perDay, 0, days / 2 - 1, end), runsOf(perDay, days / 2, days - 1, end)]
        await Promise.all(halves.map((half) => query(url, half)))
      }
      await query(url, `select setval('cronqueue.job_id', ${days * perDay})`)
      await query(url, "vacuum analyze")
      await query(url, "checkpoint")
    },
  }
}

const runsIn = (url: string) => queryNumber(url, "select count(*) from cronqueue.history")

/** Runs passes with this retention until the oldest `count` runs have gone, and times the passes alone. */
async function prune(url: string, retentionDays: number, count: number) {
  const { Layer, ManagedRuntime, References } = await import("effect")
  const { Database, Engine } = await built()
  const runtime = ManagedRuntime.make(
    Engine.manual(Layer.empty, { retention: `${retentionDays * 24} hours` }).pipe(
      Layer.provide(Database.postgres(url)),
      Layer.provideMerge(Layer.succeed(References.MinimumLogLevel, "Warn")),
    ),
  )
  const before = await runsIn(url)
  let ms = 0
  try {
    await runtime.context()
    const pass = async () => {
      const start = now()
      await runtime.runPromise(Engine.tick())
      ms += now() - start
      return (await query(url, `select from cronqueue.history where id = ${count}`)).length === 0
    }
    if (!(await until(pass, 900_000, 0))) throw new Error("Pruning did not finish in 15 minutes.")
  } finally {
    await runtime.dispose()
  }
  const removed = before - (await runsIn(url))
  if (removed < count) throw new Error(`Only ${removed} of ${count} old runs were removed.`)
  return { removed, seconds: ms / 1000 }
}

const shortenedRetention = [300_000, 3_000_000].map((size): Scenario => ({
  name: `history-prune-${size}`,
  variant: { of: "history-prune", label: `${size.toLocaleString("en")} rows` },
  title: "Shortening retention",
  method:
    "A month of history with no partitions, so that each row is deleted. Retention is cut to one day, " +
    "and passes run one after another until the other 29 are gone.",
  rounds: 1,
  optional: true,
  async measure(trial) {
    const rows = trial.size(size)
    const url = await trial.database(monthOf(rows, "whole"))
    const { removed, seconds } = await prune(url, 1, Math.ceil(rows / days) * (days - 1))
    return { "pruned (rows/s)": removed / seconds }
  },
}))

const busyMonth = (trial: Trial) => monthOf(trial.size(10_000_000), "partitioned")

const drainWithHistory = (
  [
    ["none", "no history", () => undefined],
    ["large", "10,000,000 rows", busyMonth],
  ] as const
).map(([suffix, label, history]): Scenario => ({
  name: `history-drain-${suffix}`,
  variant: { of: "history-drain", label },
  title: "The drain with a month of history",
  method: "The drain of 100,000 empty jobs, in a new database and in one with a partition for each of 30 days.",
  optional: true,
  async measure(trial) {
    const url = await trial.database(history(trial))
    return (await loadAndDrain(trial, url, { jobs: trial.size(100_000) })).figures
  },
}))

const removingADay: Scenario = {
  name: "history-day",
  title: "Removing a day of history",
  method:
    "10,000,000 rows in a partition for each of 30 days, with a retention of 29. The time is that of the whole pass. " +
    "Dead rows are those that PostgreSQL counted as deleted from history.",
  rounds: 1,
  optional: true,
  async measure(trial) {
    const url = await trial.database(busyMonth(trial))
    const megabytes = () => queryNumber(url, "select pg_database_size(current_database()) / 1e6")
    const sizeBefore = await megabytes()
    const { removed, seconds } = await prune(url, days - 1, Math.ceil(trial.size(10_000_000) / days))
    // A connection reports its counts when it ends, at the latest.
    const others =
      "select count(*) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    await until(async () => (await queryNumber(url, others)) === 0, 10_000, 50)
    const deleted = "select sum(n_tup_del) from pg_stat_user_tables where relname like 'history%'"
    return {
      "removed (rows)": removed,
      "time (s)": seconds,
      "dead rows left (rows)": await queryNumber(url, deleted),
      "disk given back (MB)": sizeBefore - (await megabytes()),
    }
  },
}

export const history: readonly Scenario[] = [...shortenedRetention, ...drainWithHistory, removingADay]
