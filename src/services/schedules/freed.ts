import { Effect } from "effect"
import { Cronqueue, transaction } from "../cronqueue.ts"
import { numbers } from "../database/values.ts"
import { CurrentRun } from "../handler.ts"
import { loadSchedules } from "./load.ts"
import { releaseSchedules } from "./release.ts"

/**
 * Starts the next waiting slots of schedules whose job has just ended, so that one pass can work off a catch-up.
 * The Scheduler sees to whatever is left out here: a locked row, a fault, and groups, whose members may be the host's.
 */
export const startWaitingSlots = (scheduleIds: ReadonlyArray<number>): Effect.Effect<void, never, Cronqueue> =>
  scheduleIds.length === 0
    ? Effect.void
    : Effect.gen(function* () {
        const { sql } = yield* Cronqueue
        const locked = yield* sql<{ id: number }>`
          select id::float8 from cronqueue.schedule
          where id = any(${numbers(scheduleIds)}) and options->>'group' is null and not held
          for no key update skip locked`
        const { schedules, now } = yield* loadSchedules(locked.map(({ id }) => id))
        yield* releaseSchedules(schedules, now)
      }).pipe(
        transaction,
        Effect.provideService(CurrentRun, undefined),
        Effect.catch(() => Effect.void),
        Effect.catchDefect(() => Effect.void),
      )
