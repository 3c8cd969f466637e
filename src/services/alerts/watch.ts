import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { status } from "../operations/status.ts"
import { AlertChannelKind } from "./alert.ts"
import { endFailures, recentFailures } from "./failures.ts"
import { endUnseen, noteSightings, sightingsIn } from "./problems.ts"

/** Reads status, and brings the table of problems up to date. It always writes, so it fails on a database that cannot. */
export const lookForProblems = Effect.gen(function* () {
  const { registry } = yield* Cronqueue
  const report = yield* status
  yield* noteSightings(sightingsIn(report))
  // Behind a lock status cannot see the other problems, which is not to say that they are over.
  if (report.problems.some(({ code }) => code === "table_locked")) return
  yield* endUnseen
  if (registry.all(AlertChannelKind).size === 0) return
  yield* noteSightings(yield* recentFailures)
  yield* endFailures
})
