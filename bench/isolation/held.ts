import { setTimeout as sleep } from "node:timers/promises"
import type { JobPolicy } from "../../src/index.ts"
import { usualSlots } from "../contenders/queue.ts"
import type { Figures, Scenario, Trial } from "../scenario.ts"
import { query, queryNumber } from "../support/database.ts"
import { median } from "../support/statistics.ts"
import { now, within } from "../support/time.ts"
import { countRuns, type EngineProcess, startClientAndWorker } from "./engine.ts"

interface Hold {
  readonly name: string
  readonly label: string
  /** What the held jobs are spread over. Without it the whole type is held as one. */
  readonly by?: "tenant" | "key"
  /** A limit that lets one job of each holder start. Without one, the holders are paused. */
  readonly policy?: JobPolicy
}

const hourly = { limit: 1, per: "1 hour" } as const
const limitKey = "holder"

const holds: readonly Hold[] = [
  { name: "concurrency", label: "concurrency in total", policy: { concurrency: 1 } },
  {
    name: "concurrency-tenant",
    label: "concurrency by tenant",
    by: "tenant",
    policy: { concurrency: { perTenant: 1 } },
  },
  { name: "concurrency-key", label: "concurrency by key", by: "key", policy: { concurrency: { perKey: 1 }, limitKey } },
  { name: "rate", label: "the type's rate", policy: { rate: hourly } },
  { name: "rate-tenant", label: "rate by tenant", by: "tenant", policy: { rate: { ...hourly, by: "tenant" } } },
  { name: "rate-key", label: "rate by key", by: "key", policy: { rate: { ...hourly, by: "key" }, limitKey } },
  { name: "pause", label: "a paused type" },
  { name: "pause-tenant", label: "paused tenants", by: "tenant" },
]

export const holderCounts = { few: 2000, many: 20_000 }

/** A probe that has not started by then counts with this wait, and ends its phase. */
const cutOffMs = 5000
const settleLimitMs = 30_000
/** The backlog has settled when no job of it has started or been moved aside for this long. */
const stillForMs = 1500
const settledProbes = 30

/** Gives the function that enqueues one probe, and gives its wait. */
function prober(client: EngineProcess, worker: EngineProcess) {
  let probes = 0
  const timeNext = async () => {
    const n = ++probes
    const [startedAt, enqueuedAt] = await Promise.all([worker.call.startOfProbe(n), client.call.enqueueProbes(n)])
    return startedAt - enqueuedAt
  }
  return async () => (await within(cutOffMs, timeNext())) ?? cutOffMs
}

/** Gives the function that counts the held jobs that the worker has yet to start or move aside. */
async function untouchedCounter(url: string) {
  // Release 0.1.0 moves nothing aside, and has no such column.
  const holdColumn = "select count(*) from pg_attribute where attrelid = 'cronqueue.job'::regclass and attname = 'hold'"
  const notAside = (await queryNumber(url, holdColumn)) > 0 ? "and hold is null" : ""
  return () =>
    queryNumber(url, `select count(*) from cronqueue.job where type = 'stuck' and state = 'ready' ${notAside}`)
}

async function probeUntilSettled(probe: () => Promise<number>, countUntouched: () => Promise<number>) {
  const start = now()
  const waits: number[] = []
  let [untouched, changedAt] = [NaN, start]
  while (now() - changedAt < stillForMs && now() - start < settleLimitMs && !waits.includes(cutOffMs)) {
    for (const nextCount = now() + 500; now() < nextCount; await sleep(50)) waits.push(await probe())
    // Counting reads the whole backlog, so it is done between probes and never during one.
    const count = await countUntouched()
    if (count !== untouched) [untouched, changedAt] = [count, now()]
  }
  return { waits, seconds: (changedAt - start) / 1000 }
}

async function measure(trial: Trial, { by, policy }: Hold, holders: number, jobs: number): Promise<Figures> {
  const url = await trial.database()
  const { client, worker } = await startClientAndWorker(trial, url, policy)
  await client.call.loadStuck(jobs, holders, by)
  if (policy === undefined && by === undefined && jobs > 0) await client.call.pauseStuckType()
  if (policy === undefined && by === "tenant") {
    // One statement, because a call for each tenant would take longer than the measurement.
    const pause =
      "insert into cronqueue.pause (kind, name) select 'tenant', 'holder-' || n from generate_series(0, $1) n"
    await query(url, pause, [holders - 1])
  }
  await query(url, "analyze")
  const countUntouched = await untouchedCounter(url)
  await client.call.enqueueProbes(0)

  // Under a concurrency limit each holder keeps one slot for good, and the usual number stay free.
  const slots = policy?.concurrency === undefined ? usualSlots : holders + usualSlots
  // A new process is slow over its first job whatever is held, so that job has a figure of its own.
  const workingSince = now()
  await worker.call.work(slots)
  const firstStart = await within(cutOffMs, worker.call.startOfProbe(0))
  const probe = prober(client, worker)
  const atFirst = await probeUntilSettled(probe, countUntouched)
  const settled: number[] = []
  for (; settled.length < settledProbes && !settled.includes(cutOffMs); await sleep(20)) settled.push(await probe())

  const { stuck: started } = await countRuns(worker)
  const allowed = policy === undefined ? 0 : holders
  if (started > allowed) throw new Error(`${started} jobs started where the hold allows ${allowed}.`)
  return {
    "start-up to first job (ms)": firstStart === undefined ? cutOffMs : firstStart - workingSince,
    "at first, median (ms)": median(atFirst.waits),
    "at first, longest (ms)": Math.max(...atFirst.waits),
    "settled after (s)": atFirst.seconds,
    "settled, median (ms)": median(settled),
    "settled, longest (ms)": Math.max(...settled),
    "holders at their limit": policy === undefined ? NaN : started,
  }
}

const scenario = (name: string, label: string, run: Scenario["measure"]): Scenario => ({
  name: `held-${name}`,
  variant: { of: "held", label },
  title: "An unrelated job beside 100,000 held ones",
  method:
    "A worker starts on 100,000 jobs of one type that a limit or a pause holds, while another process enqueues jobs of " +
    "another type, one at a time. The first is there before the worker. The others are timed from enqueue to start: " +
    "at first, until the worker has stopped starting " +
    "held jobs and moving them aside, and then 30 more times. Each limit is 1. Under a concurrency limit the jobs that " +
    "start never end, and the worker has 24 slots more than they take. A wait is cut off at 5,000 ms.",
  rounds: 1,
  measure: run,
})

const scenariosOf = (hold: Hold): Scenario[] =>
  hold.by === undefined
    ? [scenario(hold.name, hold.label, (trial) => measure(trial, hold, 1, trial.size(100_000)))]
    : Object.values(holderCounts).map((holders) =>
        scenario(`${hold.name}-${holders}`, `${hold.label}, ${holders.toLocaleString("en")}`, (trial) =>
          measure(trial, hold, trial.size(holders), trial.size(100_000)),
        ),
      )

export const heldJobs: readonly Scenario[] = [
  scenario("nothing", "nothing held", (trial) => measure(trial, { name: "nothing", label: "nothing" }, 1, 0)),
  ...holds.flatMap(scenariosOf),
]
