import { Effect } from "effect"
import { type JobQuery, listJobIds } from "./job-list.ts"
import { JobState, type MatchCounts } from "./views/jobs.ts"

/** Counting reads each job, so it stops here for each state. */
const mostCounted = 10_000

/** Counts what the list would show for each state, and so what a bulk action with the same filter would meet. */
export const countMatches = Effect.fnUntraced(function* (filter: JobQuery) {
  const found = yield* Effect.forEach(JobState.literals, (state) =>
    Effect.map(listJobIds({ ...filter, state, limit: mostCounted }), (page) => ({ state, ...page })),
  )
  return {
    counts: Object.fromEntries(found.map(({ state, items }) => [state, items.length])) as MatchCounts["counts"],
    atLeast: found.filter(({ nextCursor }) => nextCursor !== null).map(({ state }) => state),
  } satisfies MatchCounts
})
