import type { Item } from "../../api/routes.ts"

export type Job = Item<"GET /jobs">
export type JobState = Job["state"]

export const jobStates: readonly JobState[] = [
  "blocked",
  "scheduled",
  "ready",
  "running",
  "succeeded",
  "failed",
  "cancelled",
  "skipped",
  "expired",
]

export const isUnfinished = (state: JobState) => ["blocked", "scheduled", "ready", "running"].includes(state)
