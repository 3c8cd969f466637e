import { Effect, Metric } from "effect"
import { PrometheusMetrics } from "effect/observability"
import { publishedTypes } from "../../../services/queue/claim/job-types.ts"
import { readBacklog } from "../../../services/operations/backlog.ts"
import { readFleet } from "../../../services/operations/fleet.ts"
import { unfinishedStates } from "../../../services/operations/views/jobs.ts"

const set = (name: string, description: string, value: number, attributes: Record<string, string> = {}) =>
  Metric.update(Metric.gauge(`cronqueue_${name}`, { description, attributes }), value)

const setQueueGauges = Effect.gen(function* () {
  const fleet = yield* readFleet
  const { types } = yield* readBacklog
  const published = yield* publishedTypes

  // SQL can enqueue any name, so the types that nobody has declared share one label.
  const declared = new Set(published)
  const label = (name: string) => (declared.has(name) ? name : "(undeclared)")
  for (const type of new Set([...published, "(undeclared)"])) {
    const tallies = types.filter(({ name }) => label(name) === type)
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

  yield* set("workers", "Workers with a live lease.", fleet.workers.filter((worker) => !worker.suspect).length)
  yield* set(
    "heartbeat_timestamp_seconds",
    "The last sign of life from a worker or a pass.",
    (fleet.heartbeatAt?.getTime() ?? 0) / 1000,
  )
  for (const { name, on } of fleet.switches) yield* set("switch_on", "1 while a switch is on.", Number(on), { name })
  for (const { name: dependency, open } of fleet.breakers) {
    yield* set("breaker_open", "1 while a dependency's breaker is open.", Number(open), { dependency })
  }
})

/** This process's metrics, and the whole queue's gauges as they are now. The first still come while the database is down. */
export const prometheusText = Effect.gen(function* () {
  // A registry for each scrape, so that a type or a breaker that is gone leaves no series behind.
  const queue = yield* setQueueGauges.pipe(
    Effect.timeout("5 seconds"),
    Effect.isSuccess,
    Effect.flatMap((up) => set("database_up", "1 if the database answered this scrape.", Number(up))),
    Effect.andThen(PrometheusMetrics.format()),
    Effect.provideService(Metric.MetricRegistry, new Map()),
  )
  return (yield* PrometheusMetrics.format()) + queue
})
