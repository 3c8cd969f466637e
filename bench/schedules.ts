import { setTimeout as sleep } from "node:timers/promises"
import { Effect, Layer, ManagedRuntime, References } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import type { Figures, Scenario, Trial } from "./scenario.ts"
import { built } from "./support/built.ts"
import { median } from "./support/statistics.ts"
import { now, until } from "./support/time.ts"

const zones = ["Europe/Budapest", "America/New_York", "Asia/Kolkata", "Australia/Sydney"]

/** A running engine with one source, which lists whatever `state.entries` holds. */
async function startEngine(trial: Trial) {
  const { Database, Engine, Job, Source } = await built()
  const state = { entries: [] as Array<unknown>, lateness: [] as Array<number> }
  const app = Layer.merge(
    Job.make("slot", {}).toLayer((_, run) =>
      Effect.sync(() => void state.lateness.push(Date.now() - run.scheduledFor.getTime())),
    ),
    Source.untyped(
      "bench",
      Effect.sync(() => state.entries),
      { type: "slot" },
    ),
  )
  const runtime = ManagedRuntime.make(
    Engine.layer(app).pipe(
      Layer.provideMerge(Database.postgres(await trial.database())),
      Layer.provideMerge(Layer.succeed(References.MinimumLogLevel, "Warn")),
    ),
  )
  trial.defer(() => runtime.dispose())
  const value = async (query: string) =>
    Number((await runtime.runPromise(SqlClient.use((sql) => sql.unsafe(query).values)))[0]?.[0])
  await until(async () => (await value("select count(read_at) from cronqueue.source")) === 1, 10_000)
  const list = async (entries: Array<unknown>) => {
    state.entries = entries
    const started = now()
    const report = await runtime.runPromise(Source.sync("bench"))
    return { ...report, seconds: (now() - started) / 1000 }
  }
  return { state, list, value }
}

async function measure(trial: Trial): Promise<Figures> {
  const { state, list, value } = await startEngine(trial)

  await list([{ key: "each second", every: "1 second" }])
  await until(() => state.lateness.length > 10, 20_000, 200)
  const lateness = median(state.lateness.slice(1))

  // Half a year away, so that none fires while the rest is measured.
  const month = ((new Date().getUTCMonth() + 6) % 12) + 1
  const many = Array.from({ length: trial.size(100_000) }, (_, i) => ({
    key: `customer-${i}`,
    tenant: `tenant-${i}`,
    cron: `${i % 60} ${i % 23} ${(i % 28) + 1} ${month} *`,
    zone: zones[i % zones.length],
    payload: { customerId: i },
  }))
  const seeding = await list(many)
  if (seeding.added !== many.length) throw new Error(`Only ${seeding.added} of ${many.length} schedules were seeded.`)

  const lastWriter = await value("select max(xmin::text::bigint) from cronqueue.schedule")
  const rereading = await list(many)
  const written = await value(
    `select count(*) from cronqueue.schedule where greatest(xmin::text::bigint, xmax::text::bigint) > ${lastWriter}`,
  )

  const due = Array.from({ length: trial.size(10_000) }, (_, i) => ({
    key: `due-${i}`,
    tenant: `tenant-${i}`,
    every: "20 seconds",
  }))
  await list([...many, ...due])
  const slot = await value(
    "select extract(epoch from max(next_at)) * 1000 from cronqueue.schedule where key like 'due-%'",
  )
  await sleep(slot - Date.now())
  const fired = `select count(job_id) from cronqueue.ledger where last_slot = to_timestamp(${slot / 1000})`
  if (!(await until(async () => (await value(fired)) === due.length, 15_000, 50)))
    throw new Error("Some slots did not fire.")

  return {
    "seed 100,000 schedules (s)": seeding.seconds,
    "read them again, unchanged (s)": rereading.seconds,
    "schedules written by that read (rows)": written,
    "10,000 due in one second are all jobs (s)": (Date.now() - slot) / 1000,
    "slot to handler on an idle engine, median (ms)": lateness,
  }
}

export const schedules: Scenario = {
  name: "schedules",
  title: "Schedules",
  method:
    "One engine with one source. The 100,000 entries have 9,660 cron expressions in four zones; the 10,000 fall due " +
    "among them, and their jobs run while the rest fire. Lateness is over ten slots of a schedule that runs each second.",
  rounds: 1,
  optional: true,
  measure,
}
