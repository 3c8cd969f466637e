import { setTimeout as sleep } from "node:timers/promises"
import { type PostgresOptions, startPostgres } from "../../test/support/postgres-server.ts"
import type { Figures, Scenario, Trial } from "../scenario.ts"
import { holdSnapshot, query, queryNumber } from "../support/database.ts"
import { median, quantile, sum } from "../support/statistics.ts"
import { now, until } from "../support/time.ts"
import { checkRanOnce, startQueue } from "./drive.ts"

async function ownServer(trial: Trial, settings: PostgresOptions["settings"] = {}): Promise<string> {
  const server = await startPostgres({ durable: true, settings })
  trial.defer(() => server.stop())
  return server.url
}

const idle: Scenario = {
  name: "idle",
  title: "An idle worker",
  method: "Statements that pg_stat_statements counts in a minute, from one worker with nothing to do.",
  contenders: ["cronqueue", "graphile-tuned", "pg-boss", "bullmq-postgres"],
  paced: true,
  optional: true,
  rounds: 1,
  async measure(trial) {
    const url = await ownServer(trial, { shared_preload_libraries: "pg_stat_statements" })
    await query(url, "create extension pg_stat_statements")
    await (await startQueue(trial, url)).call.work({ jobs: 0 })
    await sleep(3000)
    await query(url, "select pg_stat_statements_reset()")
    const ms = trial.size(60_000)
    await sleep(ms)
    const count = "select coalesce(sum(calls), 0) from pg_stat_statements where query not like '%pg_stat_statements%'"
    return { "statements a minute": ((await queryNumber(url, count)) * 60_000) / ms }
  },
}

const longJobs: Scenario = {
  name: "jobs-1s",
  title: "Jobs of 1 s on four instances",
  method:
    "Four processes with 8 slots each have just run 2,000 instant jobs, so their prefetch is at its largest, when 160 jobs " +
    "of 1 s arrive. Shared evenly they take 5 s, and each process runs a quarter. The peers keep the fixed prefetch that suits them " +
    "for jobs of 5 ms; someone who knew that all jobs are slow would set a smaller one.",
  contenders: ["cronqueue", "graphile-tuned", "pg-boss-tuned"],
  paced: true,
  optional: true,
  rounds: 1,
  async measure(trial) {
    const url = await trial.database()
    const [instant, slow] = [2000, 160]
    const producer = await startQueue(trial, url)
    const workers = []
    for (let i = 0; i < 4; i++) workers.push(await startQueue(trial, url))
    // The other paced scenarios start processes too.
    await sleep(8000)
    const work = { jobs: instant + slow, jobMs: 1000, slowFrom: instant, slots: 8 }
    await Promise.all(workers.map((worker) => worker.call.work(work)))
    await producer.call.load({ jobs: instant })
    await until(() => producer.call.isDrained(), 60_000, 50)

    const start = now()
    await producer.call.load({ jobs: slow, from: instant })
    await until(() => producer.call.isDrained(), 180_000, 50)
    const seconds = (now() - start) / 1000
    await checkRanOnce(workers, work.jobs)
    const shares = await Promise.all(workers.map(async ({ call }) => sum(Array.from(await call.runs()).slice(instant))))
    return { "time to finish (s)": seconds, "busiest process's share (%)": (Math.max(...shares) / slow) * 100 }
  },
}

const perSecond = 2000
const catchUpLimitMs = 60_000

async function steadyLoad(trial: Trial, underSnapshot: boolean): Promise<Figures> {
  // An open transaction holds back vacuum on its whole server.
  const url = await ownServer(trial)
  const producer = await startQueue(trial, url)
  const worker = await startQueue(trial, url)
  const release = underSnapshot ? await holdSnapshot(url) : undefined
  if (release) trial.defer(release)
  const jobs = trial.size(600) * perSecond
  // With its partitions, if it has any. Only cronqueue's tables are sized.
  const size = `select sum(pg_total_relation_size(oid)) / 1e6 from pg_class
    where oid = $1::regclass or oid in (select relid from pg_partition_tree($1::regclass))`
  const megabytes = async (table: string) => (trial.contender === "cronqueue" ? queryNumber(url, size, [table]) : NaN)
  const sizeAt = (minute: number) => sleep((jobs / perSecond) * minute * 100).then(() => megabytes("cronqueue.job"))

  await worker.call.work({ jobs, timed: true })
  const start = now()
  const [enqueuedAt, ...sizes] = await Promise.all([
    producer.call.enqueueSteadily(jobs, perSecond, 100),
    sizeAt(2),
    sizeAt(5),
    sizeAt(10),
  ])
  const loadEnded = now()
  const waiting = jobs - (await worker.call.progress()).started
  await release?.()
  const caughtUp = await until(() => producer.call.isDrained(), catchUpLimitMs, 200)
  const ended = now()
  const catchUp = { "jobs waiting at minute 10": waiting, "time to catch up (s)": (ended - loadEnded) / 1000 }
  await checkRanOnce([worker], caughtUp ? jobs : 0)
  const { finished, rss } = await worker.call.progress()

  // A job that never started has waited at least until now.
  const waits = (await worker.call.startedAt()).map((at, n) => (at || ended) - (enqueuedAt[n] ?? NaN))
  const [first, last] = [waits.subarray(0, jobs / 10), waits.subarray(-jobs / 10)]
  return {
    "finished (jobs/s)": (finished / (ended - start)) * 1000,
    "wait, 99th percentile (ms)": quantile(waits, 0.99),
    "wait in minute 1, median (ms)": median(first),
    "wait in minute 10, median (ms)": median(last),
    "wait in minute 10, 99th percentile (ms)": quantile(last, 0.99),
    "job table at minute 2 (MB)": sizes[0],
    "job table at minute 5 (MB)": sizes[1],
    "job table at minute 10 (MB)": sizes[2],
    "history at the end (MB)": await megabytes("cronqueue.history"),
    "worker's memory at the end (MB)": rss / 1e6,
    ...(underSnapshot ? catchUp : {}),
  }
}

const steady: Scenario = {
  name: "steady",
  title: "Ten minutes of steady load",
  method:
    "2,000 jobs a second over 100 tenants, enqueued in one call every 10 ms, and one worker. Sizes include indexes.",
  paced: true,
  optional: true,
  rounds: 1,
  measure: (trial) => steadyLoad(trial, false),
}

const steadyUnderSnapshot: Scenario = {
  ...steady,
  name: "steady-snapshot",
  title: "Ten minutes of steady load under an open transaction",
  method:
    "The same while another session keeps a transaction open for the ten minutes, so that vacuum can remove nothing. " +
    "A queue then has a minute to catch up, and a job that has still not started counts with its wait so far.",
  contenders: ["cronqueue", "graphile-tuned", "pg-boss-tuned"],
  // A queue that falls behind takes all the processor that it can get, so the contenders run one after another.
  paced: false,
  measure: (trial) => steadyLoad(trial, true),
}

export const paced = [idle, longJobs, steady, steadyUnderSnapshot]
