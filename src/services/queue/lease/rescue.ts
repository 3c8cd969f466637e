import { Effect } from "effect"
import type { RunError } from "../../../domain/outcome.ts"
import { inEnglishAnd } from "../../../domain/text.ts"
import { callWithEvents, Cronqueue } from "../../cronqueue.ts"

/** How an at-most-once job fails when its own worker cuts it off. After a crash, rescue.sql says the same. */
export const interruptedError: RunError = {
  class: "permanent",
  tag: "Interrupted",
  ...inEnglishAnd(
    "Interrupted: its worker stopped in mid-run, and this type runs at most once. Retry it if that is safe.",
    "Megszakadt: a feldolgozója futás közben leállt, és magától nem indul újra. Futtassa újra, ha ez nem okoz kárt.",
  ),
}

/** Revokes the workers whose lease has lapsed, and deals with the jobs of workers that are gone. Gives how many. */
export const rescueJobs = Cronqueue.use(({ sql }) =>
  Effect.map(callWithEvents<number>(sql`cronqueue.rescue_jobs()`), ({ result }) => result),
)
