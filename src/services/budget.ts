import { Duration, Effect, type Layer, type Option } from "effect"
import { replaceable } from "./replaceable.ts"

/** What one pass may spend on draining. */
export interface BudgetShape {
  readonly maxJobs: number
  /** Runs `claiming`, and gives `None` where it cut it short. Jobs that have started are not its concern. */
  readonly limit: <A, E>(claiming: Effect.Effect<A, E>) => Effect.Effect<Option.Option<A>, E>
}

export const within = (time: Duration.Input): BudgetShape["limit"] => Effect.timeoutOption(time)

const standard: BudgetShape = { maxJobs: 200, limit: within("45 seconds") }

export const budget = replaceable("Budget", standard)

/** The time and the number of jobs that a pass may drain. Default: 45 seconds and 200 jobs. */
export const Budget = {
  layer: (options: Partial<BudgetShape> & { readonly time?: Duration.Input | undefined }): Layer.Layer<never> =>
    budget.layer(() => ({
      maxJobs: options.maxJobs ?? standard.maxJobs,
      limit: options.limit ?? (options.time === undefined ? standard.limit : within(options.time)),
    })),
}

export const budgetProblem = (time: Duration.Input | undefined): string | undefined => {
  const seconds = time === undefined ? 45 : Duration.toSeconds(time)
  return seconds >= 5 && seconds <= 55 ? undefined : `must be from 5 to 55 seconds, not ${seconds}.`
}
