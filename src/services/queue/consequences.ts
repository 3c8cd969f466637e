import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { EndedJob } from "../../domain/outcome.ts"
import type { Cronqueue } from "../cronqueue.ts"
import { CurrentRun } from "../handler.ts"
import { notifyOfJobs } from "../notifications/job-notices.ts"
import { recordScheduleOutcomes } from "../schedules/outcomes.ts"
import { countInBatches } from "../batches/batch.ts"

/** All that follows from jobs ending, for whatever cause. It belongs in the transaction that ended them. */
export const drawConsequences = (ended: ReadonlyArray<EndedJob>): Effect.Effect<void, SqlError, Cronqueue> =>
  Effect.gen(function* () {
    yield* countInBatches(ended)
    const scheduled = ended.filter((job) => job.scheduleId !== null)
    if (scheduled.length > 0) yield* recordScheduleOutcomes(scheduled)
    yield* notifyOfJobs(ended)
  }).pipe(Effect.provideService(CurrentRun, undefined))
