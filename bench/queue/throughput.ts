import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import type { ContenderName } from "../contenders/names.ts"
import type { Scenario, Trial } from "../scenario.ts"
import { holdSnapshot, query } from "../support/database.ts"
import { analyze, drain, loadAndDrain, startQueue, stopQueue, storeFor } from "./drive.ts"
import { drainByServe } from "./served.ts"

const leaders = ["cronqueue", "graphile-tuned", "pg-boss-tuned"] as const

const withBothPrefetches = [...leaders, "graphile-deep"] as const

/** A drain of a fifth of a second varies much from one round to the next, and another round costs little. */
const briefRounds = 9

/** A measurement that loads a backlog into a new database and drains it. */
const drainOf = (jobs: number, plan: Omit<Parameters<typeof loadAndDrain>[2], "jobs">) => async (trial: Trial) =>
  (await loadAndDrain(trial, await trial.database(), { ...plan, jobs: trial.size(jobs) })).figures

const plainDrain: Scenario = {
  name: "drain",
  title: "Bulk enqueue and drain",
  method: "100,000 empty jobs are enqueued 5,000 a call, then drained by one process.",
  contenders: leaders,
  references: ["sql"],
  async measure(trial) {
    const plan = { jobs: trial.size(100_000), deepBacklog: true }
    const { enqueued, figures } = await loadAndDrain(trial, await trial.database(), plan)
    return { ...enqueued, ...figures }
  },
}

const shortDrain: Scenario = {
  name: "short",
  title: "A short backlog",
  method: "5,000 empty jobs, where the worker's start-up is a large part of the time.",
  contenders: withBothPrefetches,
  references: ["sql"],
  once: ["pg-boss-tuned"],
  rounds: briefRounds,
  measure: drainOf(5000, {}),
}

const shortBacklogs: Partial<Record<ContenderName, number>> = {
  "bullmq-redis": 15_000,
  "bullmq-postgres": 2000,
  graphile: 500,
  "pg-boss": 2,
}

const slowerDrains: Scenario = {
  name: "drain-slower",
  title: "The slower contenders",
  method:
    "The same drain with a shorter backlog, since the full one would take from many seconds to two days: " +
    "15,000 jobs for BullMQ on Redis, 2,000 on PostgreSQL, 500 for graphile-worker and 2 for pg-boss.",
  contenders: ["bullmq-redis", "bullmq-postgres", "graphile", "pg-boss"],
  optional: true,
  async measure(trial) {
    const jobs = Math.max(2, trial.size(shortBacklogs[trial.contender] ?? 0))
    const { figures, seconds } = await loadAndDrain(trial, await storeFor(trial), { jobs })
    // A queue that polls runs its first job at once, so two jobs take only one interval.
    return { ...figures, "drain (jobs/s)": (jobs - 1) / seconds }
  },
}

const staleStatistics: Scenario = {
  name: "stale",
  title: "A backlog that the planner does not know of",
  method: "The drain of 100,000 jobs with statistics taken while the queue was empty, cut off after 3 s.",
  contenders: leaders,
  optional: true,
  async measure(trial) {
    const [url, jobs] = [await trial.database(), trial.size(100_000)]
    const queue = await startQueue(trial, url)
    const tables = await query<{ name: string }>(
      url,
      "select relid::regclass::text as name from pg_stat_user_tables join pg_class on oid = relid where relkind = 'r'",
    )
    await query(url, tables.map(({ name }) => `alter table ${name} set (autovacuum_enabled = off);`).join(""))
    await analyze(url)
    await queue.call.load({ jobs })
    return (await drain(url, [queue], { jobs, deepBacklog: true, cutOffMs: 3000 })).figures
  },
}

const manyTenants: Scenario = {
  name: "tenants",
  title: "1,000 tenants",
  method:
    "The drain of 100,000 jobs, spread evenly over 1,000 tenants. They take turns in cronqueue; the peers ignore them.",
  contenders: withBothPrefetches,
  once: ["pg-boss-tuned"],
  measure: drainOf(100_000, { tenants: 1000 }),
}

const manyTypes = (
  [
    ["200", "200 types, 20,000 tenants", { types: 200, tenants: 20_000 }],
    ["1", "one type, 20,000 tenants", { tenants: 20_000 }],
    ["plain", "one type, no tenant", {}],
  ] as const
).map(([suffix, label, spread]): Scenario => ({
  name: `types-${suffix}`,
  variant: { of: "types", label },
  title: "Many types and tenants",
  method: "40,000 empty jobs, enqueued by a client before any worker has started. A drain is cut off after 10 s.",
  measure: drainOf(40_000, { ...spread, cutOffMs: 10_000 }),
}))

const scheduledForLater: Scenario = {
  name: "later",
  title: "A million jobs scheduled for later",
  method: "The drain of 100,000 jobs while 1,000,000 others wait for tomorrow.",
  optional: true,
  async measure(trial) {
    const url = await trial.database({
      name: "later",
      async load(template) {
        const queue = await startQueue(trial, template)
        await queue.call.load({ jobs: trial.size(1_000_000), manner: "tomorrow" })
        await stopQueue(queue)
        // Rows that have waited any time have been vacuumed. Without this, autovacuum would do it during the drain.
        await query(template, "vacuum")
      },
    })
    return (await loadAndDrain(trial, url, { jobs: trial.size(100_000) })).figures
  },
}

async function millionJobs(trial: Trial) {
  const [url, jobs] = [await trial.database(), trial.size(1_000_000)]
  const producer = await startQueue(trial, url)
  await producer.call.load({ jobs })
  await stopQueue(producer)
  await analyze(url)
  return { url, jobs }
}

const million: Scenario = {
  name: "million",
  title: "Ten times the backlog",
  method:
    "A new process drains 1,000,000 jobs with the library, and with Node's own heap sizing. " +
    "Memory is its resident set, sampled every 25 ms.",
  rounds: 1,
  async measure(trial) {
    const { url, jobs } = await millionJobs(trial)
    const { figures, memory } = await drain(url, [await startQueue(trial, url)], { jobs })
    const peak = (upTo: number) => Math.max(...memory.map(({ share, rss }) => (share <= upTo ? rss : 0))) / 1e6
    return { ...figures, "peak memory by half way (MB)": peak(0.5), "peak memory (MB)": peak(Infinity) }
  },
}

const millionServed: Scenario = {
  name: "million-served",
  title: "Memory of the binary",
  method:
    "`cronqueue serve --app` drains 1,000,000 jobs, with its API and packs loaded. Memory is its resident set, sampled every 25 ms.",
  optional: true,
  rounds: 1,
  async measure(trial) {
    const { url, jobs } = await millionJobs(trial)
    return drainByServe(trial, url, jobs)
  },
}

const vacuumHeldBack: Scenario = {
  name: "vacuum",
  title: "While vacuum is held back",
  method:
    "200,000 jobs are drained while another session keeps a transaction open. Then that ends, `VACUUM` runs, " +
    "and 100,000 more are drained.",
  optional: true,
  rounds: 1,
  async measure(trial) {
    const url = await trial.database()
    const rateOf = async (jobs: number) => {
      const queue = await startQueue(trial, url)
      await queue.call.load({ jobs })
      const { figures } = await drain(url, [queue], { jobs })
      await stopQueue(queue)
      return figures["drain (jobs/s)"] ?? NaN
    }
    await stopQueue(await startQueue(trial, url))
    const release = await holdSnapshot(url)
    const held = await rateOf(trial.size(200_000)).finally(release)
    await query(url, "vacuum")
    return { "held back (jobs/s)": held, "after vacuum (jobs/s)": await rateOf(trial.size(100_000)) }
  },
}

const twoProcesses: Scenario = {
  name: "processes",
  title: "Two processes",
  method: "The drain of 100,000 jobs by two processes, which share the machine's cores with PostgreSQL.",
  contenders: withBothPrefetches,
  once: ["pg-boss-tuned"],
  measure: drainOf(100_000, { processes: 2 }),
}

const fourProcesses: Scenario = {
  ...twoProcesses,
  name: "four-processes",
  title: "Four processes",
  method: "The drain of 100,000 jobs by four processes.",
  optional: true,
  measure: drainOf(100_000, { processes: 4 }),
}

const shortJobs: Scenario = {
  name: "jobs-5ms",
  title: "Jobs of 5 ms",
  method: "500 jobs that each wait 5 ms, 24 at a time for every contender, so 4,800 a second is the ceiling.",
  contenders: leaders,
  once: ["pg-boss-tuned"],
  rounds: briefRounds,
  measure: drainOf(500, { jobMs: 5, slots: 24 }),
}

const manyShortJobs: Scenario = {
  ...shortJobs,
  name: "many-5ms",
  title: "A deep backlog of jobs of 5 ms",
  method: "10,000 jobs that each wait 5 ms, 24 at a time.",
  optional: true,
  rounds: 3,
  measure: drainOf(10_000, { jobMs: 5, slots: 24 }),
}

const largePayloads: Scenario = {
  name: "payload-10kb",
  title: "Payloads of 10 KB",
  method: "10,000 jobs with 10 KB of random text each, enqueued 500 a call.",
  contenders: leaders,
  references: ["graphile-deep"],
  async measure(trial) {
    const plan = { jobs: trial.size(10_000), payloadBytes: 10_000 }
    const { enqueued, figures } = await loadAndDrain(trial, await trial.database(), plan)
    return { ...enqueued, ...figures }
  },
}

const manyPerCall: Scenario = {
  name: "calls",
  title: "Calls of 500 jobs",
  method: "The drain of 100,000 jobs by a handler that takes 500 in a call, beside plain SQL.",
  contenders: ["cronqueue", "sql"],
  optional: true,
  // Plain SQL is done in half a second, so one slow moment of the machine could decide the ratio.
  rounds: briefRounds,
  measure: drainOf(100_000, { perCall: 500 }),
}

const embedded: Scenario = {
  name: "embedded",
  title: "The embedded database",
  method: "10,000 jobs that do nothing, on PGlite in a folder. The database runs inside the Node process.",
  optional: true,
  async measure(trial) {
    const folder = mkdtempSync(join(tmpdir(), "cronqueue-bench-"))
    trial.defer(() => rmSync(folder, { recursive: true, force: true }))
    const { enqueued, figures, memory } = await loadAndDrain(trial, folder, { jobs: trial.size(10_000) })
    return { ...enqueued, ...figures, "peak memory (MB)": Math.max(...memory.map(({ rss }) => rss)) / 1e6 }
  },
}

export const throughput = [
  plainDrain,
  manyTenants,
  twoProcesses,
  shortDrain,
  shortJobs,
  largePayloads,
  ...manyTypes,
  million,
  slowerDrains,
  staleStatistics,
  scheduledForLater,
  millionServed,
  vacuumHeldBack,
  fourProcesses,
  manyShortJobs,
  manyPerCall,
  embedded,
]
