import { setTimeout as sleep } from "node:timers/promises"
import type { Scenario, Trial } from "../scenario.ts"
import { median, quantile } from "../support/statistics.ts"
import { until } from "../support/time.ts"
import { analyze, checkRanOnce, drain, type QueueProcess, startQueue, storeFor } from "./drive.ts"
import type { Load } from "./queue-process.ts"

/** Enqueues job `n`, and gives the milliseconds until its handler started. */
async function timeToStart(producer: QueueProcess, worker: QueueProcess, n: number, tenant?: string): Promise<number> {
  const enqueuedAt = await producer.call.enqueue(n, tenant)
  let startedAt = 0
  // Asking at once would take a core from the work that is being timed.
  await sleep(8)
  const started = await until(async () => (startedAt = (await worker.call.startedAt(n, n + 1))[0] ?? 0) > 0, 60_000)
  if (!started) throw new Error(`Job ${n} did not start within a minute.`)
  return startedAt - enqueuedAt
}

const singleJobs: Scenario = {
  name: "single",
  title: "One job at a time",
  method:
    "One process enqueues a job and another, idle until then, runs it: 300 times about 10 ms apart, after 1,000 in quick succession to warm up. " +
    "V8 compiles a function again after about 500 calls, which would otherwise fall among the timed ones. " +
    "Then, with no worker, 32 callers in one process each enqueue one job after another for a second.",
  contenders: ["cronqueue", "graphile-tuned", "pg-boss-tuned", "bullmq-postgres"],
  once: ["pg-boss-tuned"],
  references: ["bullmq-redis", "sql"],
  async measure(trial) {
    const url = await storeFor(trial)
    const [warmUp, jobs] = [trial.size(1000), trial.size(1000) + trial.size(300)]
    const producer = await startQueue(trial, url)
    const worker = await startQueue(trial, url)
    await worker.call.work({ jobs, timed: true })
    await sleep(100)
    const waits: number[] = []
    for (let n = 0; n < warmUp; n++) await producer.call.enqueue(n).then(() => sleep(1))
    for (let n = warmUp; n < jobs; n++) waits.push(await timeToStart(producer, worker, n))
    await checkRanOnce([worker], jobs)
    await worker.kill()

    const warm = await producer.call.enqueueFromCallers(32, 250, jobs)
    const burst = await producer.call.enqueueFromCallers(32, 1000, jobs + warm.jobs)
    return {
      "enqueue to start, median (ms)": median(waits),
      "enqueue to start, 99th percentile (ms)": quantile(waits, 0.99),
      "enqueues from 32 callers (jobs/s)": (burst.jobs / burst.ms) * 1000,
    }
  },
}

async function quietTenantWait(trial: Trial, flood: Load, probes: number) {
  const url = await trial.database()
  const producer = await startQueue(trial, url)
  const worker = await startQueue(trial, url)
  await producer.call.load({ ...flood, tenants: 1 })
  await analyze(url)
  await worker.call.work({ jobs: flood.jobs + probes, jobMs: 5, slots: 24, timed: true })
  await sleep(300)
  const waits: number[] = []
  for (let probe = 0; probe < probes; probe++) {
    waits.push(await timeToStart(producer, worker, flood.jobs + probe, "quiet"))
    await sleep(probe * 7)
    // A queue without fairness gets to the first one only when the flood is over.
    if ((await worker.call.progress()).started > flood.jobs) break
  }
  await checkRanOnce([worker])
  return { "wait, median (ms)": median(waits), "wait, longest (ms)": Math.max(...waits) }
}

const behindFlood: Scenario = {
  name: "quiet-tenant",
  title: "A quiet tenant behind a flood",
  method: "While 24 slots work on one tenant's 20,000 jobs of 5 ms, another tenant adds up to ten, one after another.",
  contenders: ["cronqueue", "graphile-tuned"],
  optional: true,
  rounds: 2,
  measure: (trial) => quietTenantWait(trial, { jobs: trial.size(20_000) }, 10),
}

const behindBatch: Scenario = {
  name: "quiet-tenant-batch",
  title: "A quiet tenant behind a batch",
  method: "The same behind a batch of 100,000 items, which rank above plain jobs.",
  optional: true,
  rounds: 2,
  measure: (trial) => quietTenantWait(trial, { jobs: trial.size(100_000), manner: "batch" }, 10),
}

const besideLimited: Scenario = {
  name: "limited",
  title: "Beside jobs that a limit holds",
  method:
    "The drain of 100,000 jobs while 100,000 of another type wait on a concurrency of 2 and a rate of 10 a second.",
  optional: true,
  async measure(trial) {
    const [url, jobs] = [await trial.database(), trial.size(100_000)]
    const queue = await startQueue(trial, url)
    await queue.call.load({ jobs, manner: "limited" })
    await queue.call.load({ jobs })
    await analyze(url)
    return (await drain(url, [queue], { jobs, limited: true })).figures
  },
}

export const responsiveness = [singleJobs, behindFlood, behindBatch, besideLimited]
