// One contender in a process of its own: it enqueues, works, and counts what its handler was given.
import { randomBytes } from "node:crypto"
import { EventEmitter } from "node:events"
import { appendFileSync } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import type { ContenderName } from "../contenders/names.ts"
import { open } from "../contenders/open.ts"
import type { Manner, NewJob, Queue, WorkOptions } from "../contenders/queue.ts"
import { answerParent } from "../support/parent.ts"
import { now, untilEmitted } from "../support/time.ts"

export interface Load {
  readonly jobs: number
  /** The number of the first job. */
  readonly from?: number
  readonly tenants?: number
  readonly types?: number
  readonly payloadBytes?: number
  readonly manner?: Manner
}

export interface Work extends WorkOptions {
  /** One more than the highest job number. */
  readonly jobs: number
  readonly jobMs?: number
  /** Jobs with a lower number take no time. */
  readonly slowFrom?: number
  /** A file that gets each job's number when its wait is over, and outlives the process. */
  readonly journal?: string
  /** Notes when each job started. */
  readonly timed?: boolean
}

let queue: Queue
let runs = new Uint8Array()
let startedAt = new Float64Array()
let started = 0
let finished = 0
let expected = Infinity
let workingSince = Infinity
const handlers = new EventEmitter()

const jobOf = (n: number, { tenants, types, payloadBytes }: Partial<Load> = {}): NewJob => ({
  // Random text, because PostgreSQL would compress repeated text to nothing.
  payload: payloadBytes ? { n, text: randomBytes(payloadBytes * 0.75).toString("base64") } : { n },
  tenant: tenants ? `tenant-${n % tenants}` : undefined,
  // Each time round the tenants the types shift by one, so that a tenant's jobs are of different types.
  type: types ? (n + Math.floor(n / (tenants ?? Infinity))) % types : undefined,
})

const methods = {
  async open(contender: ContenderName, url: string) {
    const openQueue = open[contender]
    if (openQueue === undefined) throw new Error(`${contender} runs workflows only.`)
    queue = await openQueue(url)
  },

  /** Enqueues in bulk. Gives the milliseconds spent in the queue's calls. */
  async load(load: Load) {
    const perCall = load.manner === "batch" ? load.jobs : load.payloadBytes ? 500 : 5000
    let spent = 0
    for (let sent = 0; sent < load.jobs; sent += perCall) {
      const first = (load.from ?? 0) + sent
      const jobs = Array.from({ length: Math.min(perCall, load.jobs - sent) }, (_, i) => jobOf(first + i, load))
      const before = now()
      await queue.enqueueMany(jobs, load.manner)
      spent += now() - before
    }
    return spent
  },

  /** Gives the time of the call. */
  async enqueue(n: number, tenant?: string) {
    const at = now()
    await queue.enqueue({ payload: { n }, tenant })
    return at
  },

  /** Each caller enqueues one job after another. Gives the number enqueued and the time it took. */
  async enqueueFromCallers(callers: number, forMs: number, from: number) {
    const start = now()
    let next = from
    const caller = async () => {
      while (now() - start < forMs) await queue.enqueue(jobOf(next++))
    }
    await Promise.all(Array.from({ length: callers }, caller))
    return { jobs: next - from, ms: now() - start }
  },

  /** Enqueues what is due every 10 ms, whether or not earlier calls have returned. Gives the time of each job's call. */
  async enqueueSteadily(jobs: number, perSecond: number, tenants: number) {
    const enqueuedAt = new Float64Array(jobs)
    const pending = new Set<Promise<unknown>>()
    const start = now()
    for (let n = 0; n < jobs; await sleep(10)) {
      const due = Math.min(jobs, Math.ceil(((now() - start) * perSecond) / 1000))
      if (due === n) continue
      const batch = Array.from({ length: due - n }, (_, i) => jobOf(n + i, { tenants }))
      enqueuedAt.fill(now(), n, due)
      const call: Promise<unknown> = queue.enqueueMany(batch).then(() => pending.delete(call))
      pending.add(call)
      n = due
    }
    await Promise.all(pending)
    return enqueuedAt
  },

  async work({ jobs, jobMs, slowFrom = 0, journal, timed, ...options }: Work) {
    runs = new Uint8Array(jobs)
    startedAt = new Float64Array(timed ? jobs : 0)
    expected = jobs
    workingSince = now()
    await queue.work(async ({ n }) => {
      started++
      if (timed) startedAt[n] = now()
      runs[n] = (runs[n] ?? 0) + 1
      if (jobMs && n >= slowFrom) await sleep(jobMs)
      if (journal) appendFileSync(journal, `${n}\n`)
      if (++finished === jobs) handlers.emit("all finished")
    }, options)
  },

  /** Answers after `waitMs`, or as soon as this process has run every job. */
  async progress(waitMs = 0) {
    if (waitMs > 0 && finished < expected) await untilEmitted(handlers, "all finished", waitMs)
    const { user, system } = process.cpuUsage()
    return { started, finished, workingSince, cpu: user + system, rss: process.memoryUsage.rss() }
  },
  isDrained: () => queue.isDrained(),
  runs: () => runs,
  startedAt: (from = 0, to?: number) => startedAt.slice(from, to),
}

export type QueueMethods = typeof methods

answerParent(methods)
