import { Effect, Metric } from "effect"
import { PrometheusMetrics } from "effect/observability"
import { publishedTypes } from "../../../services/queue/claim/job-types.ts"
import { status } from "../../../services/operations/status.ts"
import { unfinishedStates } from "../../../services/operations/views/jobs.ts"

const set = (name: string, description: string, value: number, attributes: Record<string, string> = {}) =>
  Metric.update(Metric.gauge(`cronqueue_${name}`, { description, attributes }), value)

const setOk = (ok: boolean) => set("ok", "1 while status has no problem.", Number(ok))

const setQueueGauges = Effect.gen(function* () {
  const report = yield* status
  const codes = report.problems.map(({ code }) => code)
  yield* setOk(report.ok)
  for (const code of new Set(codes)) {
    yield* set("problems", "The problems in status.", codes.filter((other) => other === code).length, { code })
  }
  // Behind a lock the rest is unknown, and must not show as zero.
  if (codes.includes("table_locked")) return
  const published = yield* publishedTypes

  // SQL can enqueue any name, so the types that nobody has declared share one label.
  const declared = new Set(published)
  const label = (name: string) => (declared.has(name) ? name : "(undeclared)")
  for (const type of new Set([...published, "(undeclared)"])) {
    const tallies = report.backlog.filter((tally) => label(tally.type) === type)
    for (const state of unfinishedStates) {
      yield* set(
        "jobs",
        "Unfinished jobs.",
        tallies.reduce((sum, tally) => sum + tally[state], 0),
        { type, state },
      )
    }
    const oldestMs = tallies.reduce((oldest, tally) => Math.max(oldest, tally.oldestWaitMs ?? 0), 0)
    yield* set("oldest_wait_seconds", "How long the oldest ready job has been due.", oldestMs / 1000, { type })
  }

  yield* set("workers", "Workers with a live lease.", report.workers.filter((worker) => !worker.suspect).length)
  yield* set(
    "heartbeat_timestamp_seconds",
    "The last sign of life from a worker or a pass.",
    (report.heartbeatAt?.getTime() ?? 0) / 1000,
  )
  for (const { name, on } of report.switches) yield* set("switch_on", "1 while a switch is on.", Number(on), { name })
  for (const { name: dependency, open } of report.breakers) {
    yield* set("breaker_open", "1 while a dependency's breaker is open.", Number(open), { dependency })
  }
})

/** This process's metrics, and the whole queue's gauges as they are now. The first still come while the database is down. */
export const prometheusText = Effect.gen(function* () {
  // A registry for each scrape, so that a type or a breaker that is gone leaves no series behind.
  const queue = yield* setQueueGauges.pipe(
    // Time for a status section that hangs, and still under the 10 seconds that Prometheus waits.
    Effect.timeout("9 seconds"),
    Effect.tapCause(() => setOk(false)),
    Effect.isSuccess,
    Effect.flatMap((up) => set("database_up", "1 if the database answered this scrape.", Number(up))),
    Effect.andThen(PrometheusMetrics.format()),
    Effect.provideService(Metric.MetricRegistry, new Map()),
  )
  return (yield* PrometheusMetrics.format()) + queue
})
