import { Context, Metric } from "effect"
import type { Outcome } from "../domain/outcome.ts"

// Labelled by job type and outcome only, so the number of series is bounded by the handlers.

const boundaries = [0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600]

const metricsOf = (type: string) => ({
  runs: new Map<Outcome, Metric.Counter<number>>(),
  wait: Metric.histogram("cronqueue_run_wait_seconds", {
    description: "From when a job fell due until it started",
    attributes: { type },
    boundaries,
  }),
  duration: Metric.histogram("cronqueue_run_duration_seconds", {
    description: "How long handlers ran",
    attributes: { type },
    boundaries,
  }),
})

/** Counts the runs whose outcome has been stored. */
export const makeRunMetrics = (services: Context.Context<never>) => {
  // Each update looks these two up, which is quicker where there is nothing else.
  const context = Context.make(Metric.MetricRegistry, Context.get(services, Metric.MetricRegistry)).pipe(
    Context.add(Metric.CurrentMetricAttributes, Context.get(services, Metric.CurrentMetricAttributes)),
  )
  const byType = new Map<string, ReturnType<typeof metricsOf>>()
  return (type: string, outcome: Outcome, waitMs: number, runMs: number): void => {
    let metrics = byType.get(type)
    if (metrics === undefined) byType.set(type, (metrics = metricsOf(type)))
    let runs = metrics.runs.get(outcome)
    if (runs === undefined) {
      runs = Metric.counter("cronqueue_runs_total", {
        description: "Runs that ended",
        attributes: { type, outcome },
        incremental: true,
      })
      metrics.runs.set(outcome, runs)
    }
    runs.updateUnsafe(1, context)
    metrics.wait.updateUnsafe(waitMs / 1000, context)
    metrics.duration.updateUnsafe(runMs / 1000, context)
  }
}
