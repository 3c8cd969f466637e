import { Context, Metric } from "effect"
import type { Outcome } from "../domain/outcome.ts"

// Labelled by job type and outcome only, so the number of series is bounded by the handlers.

const boundaries = [0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600]

/**
 * The function that adds a value to a metric in this registry. `updateUnsafe` looks the metric up again for each value,
 * which for a quick job costs as much as decoding its payload.
 */
const updaterOf = (metric: Metric.Metric<number, unknown>, services: Context.Context<never>) => {
  // Reading a metric registers it. In an empty registry, that shows its key.
  const alone = new Map<string, Metric.Metric.Metadata<number, unknown>>()
  metric.valueUnsafe(Context.add(services, Metric.MetricRegistry, alone))
  metric.valueUnsafe(services)
  const [key] = alone.keys()
  const { hooks } = Context.get(services, Metric.MetricRegistry).get(key!)!
  return (value: number): void => hooks.update(value, services)
}

const metricsOf = (type: string, outcome: Outcome, services: Context.Context<never>) => {
  const histogram = (name: string, description: string) =>
    updaterOf(Metric.histogram(name, { description, attributes: { type }, boundaries }), services)
  const runs = Metric.counter("cronqueue_runs_total", {
    description: "Runs that ended",
    attributes: { type, outcome },
    incremental: true,
  })
  return {
    type,
    outcome,
    addRuns: updaterOf(runs, services),
    addWait: histogram("cronqueue_run_wait_seconds", "From when a job fell due until it started"),
    addDuration: histogram("cronqueue_run_duration_seconds", "How long handlers ran"),
  }
}

/** Counts the runs whose outcome has been stored. */
export const makeRunMetrics = (services: Context.Context<never>) => {
  const known = new Map<string, ReturnType<typeof metricsOf>>()
  let last: ReturnType<typeof metricsOf> | undefined
  return (type: string, outcome: Outcome, waitMs: number, runMs: number): void => {
    if (last?.type !== type || last.outcome !== outcome) {
      const key = `${outcome} ${type}`
      known.set(key, (last = known.get(key) ?? metricsOf(type, outcome, services)))
    }
    last.addRuns(1)
    last.addWait(waitMs / 1000)
    last.addDuration(runMs / 1000)
  }
}
