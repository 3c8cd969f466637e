import { once } from "node:events"
import type { Figures, Trial } from "../scenario.ts"
import { type Child, startChild } from "../support/child.ts"
import { query, serverCpu } from "../support/database.ts"
import { startRedis } from "../support/redis.ts"
import { sum } from "../support/statistics.ts"
import { now, until } from "../support/time.ts"
import type { Load, QueueMethods, Work } from "./queue-process.ts"

export type QueueProcess = Child<QueueMethods>

const isPostgres = (url: string) => url.startsWith("postgres:")

/** An empty store of the kind that the contender needs. */
export async function storeFor(trial: Trial): Promise<string> {
  if (trial.contender !== "bullmq-redis") return trial.database()
  const redis = await startRedis()
  trial.defer(redis.stop)
  return redis.url
}

export async function startQueue(trial: Trial, url: string): Promise<QueueProcess> {
  const child = startChild<QueueMethods>(new URL("queue-process.ts", import.meta.url))
  trial.defer(() => stopQueue(child))
  await child.call.open(trial.contender, url)
  return child
}

/** Lets it exit by itself, so that `--cpu-prof` can write its profile. */
export async function stopQueue({ process: child }: Pick<QueueProcess, "process">): Promise<void> {
  if (!child.connected) return
  child.disconnect()
  await once(child, "exit")
}

export async function analyze(url: string): Promise<void> {
  if (isPostgres(url)) await query(url, "analyze")
}

/** Throws if a job ran twice or, where `jobs` is given, if one of the first `jobs` did not run. */
export async function checkRanOnce(workers: readonly QueueProcess[], jobs = 0): Promise<void> {
  const counts = await Promise.all(workers.map((worker) => worker.call.runs()))
  for (let n = 0; n < (counts[0]?.length ?? 0); n++) {
    let runs = 0
    for (const count of counts) runs += count[n] ?? 0
    if (runs > 1 || (runs === 0 && n < jobs)) throw new Error(`Job ${n} ran ${runs} times.`)
  }
}

const stalledAfterMs = 180_000

export interface Drain extends Work {
  /** Stops a slow drain here and reports its rate so far. Without it, an unfinished drain is an error. */
  readonly cutOffMs?: number
}

/**
 * Times the workers from before they start until the store has recorded the last job's end.
 *
 * Watching must not slow a drain of 150 ms, nor round its time. So the store is left alone until the last handler has
 * returned, which a single worker reports at once. Then it is asked at intervals of a two-hundredth of the time so far.
 */
export async function drain(
  url: string,
  workers: readonly [QueueProcess, ...QueueProcess[]],
  { cutOffMs, ...work }: Drain,
) {
  const poll = (waitMs: number) => Promise.all(workers.map((worker) => worker.call.progress(waitMs)))
  const storeCpu = () => (isPostgres(url) ? serverCpu(url) : NaN)
  // The first call may have to connect and plan, which should not fall inside the drain.
  await workers[0].call.isDrained()
  const [before, storeCpuBefore] = await Promise.all([poll(0), storeCpu()])
  const calledAt = now()
  await Promise.all(workers.map((worker) => worker.call.work(work)))

  const memory: { share: number; rss: number }[] = []
  let [latest, started, endedAt] = [before, 0, 0]
  const allRan = await until(
    async () => {
      // None of several workers knows which job is the last, so they are asked more often.
      latest = await poll(workers.length === 1 ? 25 : 10)
      started = sum(latest.map((progress) => progress.started))
      memory.push({ share: started / work.jobs, rss: Math.max(...latest.map((progress) => progress.rss)) })
      endedAt = now()
      return sum(latest.map((progress) => progress.finished)) >= work.jobs
    },
    cutOffMs ?? stalledAfterMs,
    0,
  )
  if (!allRan && cutOffMs === undefined) throw new Error(`The drain stalled after ${started} of ${work.jobs} jobs.`)
  if (allRan) {
    const isStored = () => {
      // A statement sees what was committed when it began, however long it then takes.
      endedAt = now()
      return workers[0].call.isDrained()
    }
    const stored = await until(isStored, stalledAfterMs, (endedAt - calledAt) / 200)
    if (!stored) throw new Error("Every job ran, but not every outcome was stored.")
    latest = await poll(0)
  }

  const storeCpuUsed = (await storeCpu()) - storeCpuBefore
  await checkRanOnce(workers, allRan ? work.jobs : 0)
  const seconds = (endedAt - Math.min(...latest.map(({ workingSince }) => workingSince))) / 1000
  const cpu = sum(latest.map((progress) => progress.cpu)) - sum(before.map((progress) => progress.cpu))
  const figures: Figures = {
    "drain (jobs/s)": started / seconds,
    "Node CPU a job (µs)": cpu / started,
    "PostgreSQL CPU a job (µs)": storeCpuUsed / started,
  }
  return { figures, seconds, memory }
}

/** Loads a backlog, refreshes the planner's statistics, drains it, and stops the workers. */
export async function loadAndDrain(trial: Trial, url: string, plan: Load & Drain & { readonly processes?: number }) {
  const first = await startQueue(trial, url)
  const others = await Promise.all(Array.from({ length: (plan.processes ?? 1) - 1 }, () => startQueue(trial, url)))
  const loadMs = await first.call.load(plan)
  await analyze(url)
  const drained = await drain(url, [first, ...others], plan)
  await Promise.all([first, ...others].map(stopQueue))
  return { ...drained, enqueued: { "bulk enqueue (jobs/s)": (plan.jobs / loadMs) * 1000 } }
}
