import { currentData, useLive } from "../../api/live.ts"
import type { JobFilter } from "./bulk-actions.tsx"
import type { JobState } from "./states.ts"

export interface Counts {
  readonly counts: Readonly<Record<JobState, number>>
  /** The states whose count is an estimate. */
  readonly approximate?: readonly JobState[]
  /** The states whose count stopped early. */
  readonly atLeast?: readonly JobState[]
}

/** How many jobs of each state match the rest of a filter. Undefined while the answer is for another filter. */
export function useCounts(filter: JobFilter): Counts | undefined {
  const query = { ...filter, state: undefined }
  // Counting the matches reads each one, and the totals have a cheaper way.
  const isFiltered = Object.values(query).some((value) => value !== undefined)
  const matches = useLive("GET /jobs/counts", { query }, { everyMs: 4000, enabled: isFiltered })
  const totals = useLive("GET /overview/counts", {}, { enabled: !isFiltered })
  return isFiltered ? currentData(matches) : totals.data
}
