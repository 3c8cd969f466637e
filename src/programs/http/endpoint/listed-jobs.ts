import { Context, type Effect } from "effect"
import type { InvalidRequest } from "../api/errors.ts"

/**
 * The list of an endpoint that has the `JobList` annotation, in slices that are not parsed yet. Each is a JSON array,
 * with the number of jobs that come before it. The endpoint's own `payload` has an empty list in its place.
 */
export const ListedJobs = Context.Reference<
  ReadonlyArray<{ readonly offset: number; readonly text: Effect.Effect<string, InvalidRequest> }>
>("cronqueue/ListedJobs", { defaultValue: () => [] })
