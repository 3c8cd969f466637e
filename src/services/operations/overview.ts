import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { Precedence } from "../handler.ts"
import * as Rights from "../rights.ts"
import { type Backlog, readBacklog, type Tally } from "./backlog.ts"
import { type Fleet, readFleet } from "./fleet.ts"
import { countMatches } from "./job-counts.ts"
import { isLastWord } from "./job-rows.ts"
import { plannedAfresh } from "./planner.ts"
import { roundEstimate, sampleOf } from "./sample.ts"
import { finishedStates, type JobState, type unfinishedStates } from "./views/jobs.ts"
import type { Chart, ChartPoint, ChartRange, JobCounts, Overview, TypeBacklog } from "./views/overview.ts"

/** Up to about this many failed, cancelled, skipped or expired jobs are counted one by one. */
const countedExactly = 3000

const countFinished = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const { weight, rows } = yield* sampleOf("history")
  const sampled = yield* sql<{ outcome: string; jobs: number }>`
    select outcome, count(*)::float8 as jobs from ${rows} h
    where outcome = 'succeeded' or outcome in ${sql.in(finishedStates)} and ${isLastWord(sql)} group by outcome`
  return yield* Effect.forEach(finishedStates, (state) =>
    Effect.gen(function* () {
      const estimate = (sampled.find((row) => row.outcome === state)?.jobs ?? 0) * weight
      if (weight === 1) return { state, count: estimate, exact: true }
      if (state === "succeeded" || estimate > countedExactly)
        return { state, count: roundEstimate(estimate), exact: false }
      const [row] = yield* sql<{ jobs: number }>`
        select count(*)::int as jobs from cronqueue.history h
        where outcome = ${state} and outcome <> 'succeeded' and ${isLastWord(sql)}`
      return { state, count: row?.jobs ?? 0, exact: true }
    }),
  )
}).pipe(plannedAfresh)

const countsWith = Effect.fnUntraced(function* (backlog: Backlog) {
  const total = (state: (typeof unfinishedStates)[number]) => backlog.types.reduce((sum, type) => sum + type[state], 0)
  const states = [
    { state: "blocked", count: total("blocked"), exact: !backlog.approximate.ready || total("blocked") === 0 },
    { state: "scheduled", count: total("scheduled"), exact: !backlog.approximate.scheduled },
    { state: "ready", count: total("ready"), exact: !backlog.approximate.ready },
    { state: "running", count: total("running"), exact: true },
    ...(yield* countFinished),
  ] as const
  return {
    counts: Object.fromEntries(states.map(({ state, count }) => [state, count])) as Record<JobState, number>,
    approximate: states.filter(({ exact }) => !exact).map(({ state }) => state),
  } satisfies JobCounts
})

/** Samples and totals are of every tenant, so a caller who has only some gets her jobs counted one by one. */
const countCallersJobs = Effect.map(countMatches({}), ({ counts, atLeast }): JobCounts => ({
  counts,
  approximate: atLeast,
}))

export const countJobs = Effect.flatMap(Rights.allows(null), (seesAll) =>
  seesAll ? Effect.flatMap(readBacklog, countsWith) : countCallersJobs,
)

const idle = { blocked: 0, scheduled: 0, ready: 0, running: 0, oldestWaitMs: null, approximate: false }

const withIdle = (tallies: ReadonlyArray<Tally>, names: ReadonlyArray<string>): Array<Tally> => {
  const busy = new Set(tallies.map((tally) => tally.name))
  return [...tallies, ...[...new Set(names)].filter((name) => !busy.has(name)).map((name) => ({ name, ...idle }))]
}

const pausedNames = (fleet: Fleet, kind: "type" | "tenant") =>
  fleet.pauses.filter((pause) => pause.kind === kind).map((pause) => pause.name)

/** Every known type, the busiest first. */
export const describeTypes = Effect.fnUntraced(function* (backlog: Backlog, fleet: Fleet) {
  const { sql, registry } = yield* Cronqueue
  const published = yield* sql<{ name: string; concurrency: number | null; hasRun: boolean }>`
    select name, concurrency, (select min(type) from cronqueue.history where type >= name) is not distinct from name as "hasRun"
    from cronqueue.job_type order by name`
  const isOwn = (name: string) => (registry.handlers.get(name)?.precedence ?? Precedence.fallback) > Precedence.fallback
  const inUse = new Set(published.filter(({ name, hasRun }) => hasRun || isOwn(name)).map(({ name }) => name))
  const limits = new Map(published.map((type) => [type.name, type.concurrency]))
  return withIdle(backlog.types, [...limits.keys(), ...pausedNames(fleet, "type")]).map(
    ({ name, ...tally }): TypeBacklog => ({
      type: name,
      ...tally,
      paused: fleet.isPaused("type", name),
      workers: fleet.workersFor(name).length,
      concurrency: limits.get(name) ?? null,
      inUse: inUse.has(name),
    }),
  )
})

export const readOverview = Effect.gen(function* () {
  const fleet = yield* readFleet
  const backlog = yield* readBacklog
  return {
    now: fleet.now,
    ...(yield* countsWith(backlog)),
    types: yield* describeTypes(backlog, fleet),
    tenants: withIdle(backlog.tenants, pausedNames(fleet, "tenant")).map(({ name, ...tally }) => ({
      tenant: name,
      ...tally,
      paused: fleet.isPaused("tenant", name),
    })),
    workers: fleet.workers,
    breakers: fleet.breakers,
    switches: fleet.switches,
  } satisfies Overview
})

const charts = {
  "1h": { stepSeconds: 60, steps: 60 },
  "24h": { stepSeconds: 900, steps: 96 },
  "7d": { stepSeconds: 7200, steps: 84 },
}

export const readChart = Effect.fnUntraced(function* (range: ChartRange, type?: string) {
  const { sql } = yield* Cronqueue
  const { stepSeconds, steps } = charts[range]
  const step = sql`make_interval(secs => ${stepSeconds}::int)`
  const points = yield* sql<ChartPoint>`
    select at, coalesce(succeeded, 0) as succeeded, coalesce(failed, 0) as failed, coalesce(retried, 0) as retried,
      wait_ms / runs as "waitMs", run_ms / runs as "runMs"
    from generate_series(${steps - 1}::int, 0, -1) back,
      lateral (select date_bin(${step}, cronqueue.now(), 'epoch') - back * ${step} as at) step,
      lateral (
        select sum(succeeded)::float8 as succeeded, sum(failed)::float8 as failed, sum(retried)::float8 as retried,
          sum(wait_ms) as wait_ms, sum(run_ms) as run_ms
        from cronqueue.minute_total
        where minute >= at and minute < at + ${step} ${type === undefined ? sql`` : sql`and type = ${type}`}
      ) totals,
      lateral (select nullif(succeeded + failed + retried, 0) as runs) counted
    order by at`
  return { stepSeconds, points } satisfies Chart
}, plannedAfresh)

/** Up to 20 tenants that start with `prefix`, from history and the newest unfinished jobs. */
export const suggestTenants = Effect.fnUntraced(function* (prefix: string) {
  const { sql } = yield* Cronqueue
  const own = yield* Rights.tenants
  if (own !== undefined)
    return own
      .filter((tenant) => tenant.startsWith(prefix))
      .toSorted()
      .slice(0, 20)
  const rows = yield* sql<{ name: string }>`
    with recursive past(name) as (
      select min(tenant) from cronqueue.history where tenant <> '' and tenant >= ${prefix}
      union all
      select (select min(tenant) from cronqueue.history where tenant <> '' and tenant > name) from past where name is not null
    )
    select name from (
      (select name from past limit 20) union (select tenant from cronqueue.job order by id desc limit 5000)
    ) names where name <> '' and starts_with(name, ${prefix}) order by name limit 20`
  return rows.map((row) => row.name)
}, plannedAfresh)
