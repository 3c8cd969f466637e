import type { BreakerRule } from "./job-definition.ts"

export interface BreakerState {
  /** Transient errors in a row. */
  readonly failures: number
  readonly open: boolean
}

/** What a run says about its dependency. Permanent errors are the job's own, and say nothing. */
export type Evidence = "works" | "fails" | "nothing"

export const breakerAfter = (state: BreakerState, evidence: Evidence, rule: BreakerRule): BreakerState => {
  if (evidence === "nothing") return state
  if (evidence === "works") return { failures: 0, open: false }
  const failures = state.failures + 1
  return { failures, open: state.open || failures >= rule.failures }
}
