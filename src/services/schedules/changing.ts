import { Effect } from "effect"
import { InvalidSchedule, ScheduleNotFound } from "../../domain/schedules/errors.ts"
import { announce, type Cronqueue, transaction } from "../cronqueue.ts"
import { loadSchedules } from "./load.ts"
import { lockSchedules } from "./store.ts"
import { get, type ScheduleInfo, type ScheduleRef } from "./views.ts"

export const refuse = (field: string, message: string) => new InvalidSchedule({ field, message })

/** Runs with the schedule locked, so that no slot of it fires meanwhile. */
export const changing = <A, E>(ref: ScheduleRef, change: (schedule: ScheduleInfo) => Effect.Effect<A, E, Cronqueue>) =>
  transaction(
    Effect.gen(function* () {
      const { id } = yield* get(ref)
      yield* lockSchedules([id])
      const result = yield* change(yield* get(id))
      yield* announce({ _tag: "SchedulesChanged" })
      return result
    }),
  )

export const loadRunnable = Effect.fnUntraced(function* ({ id, name, state }: ScheduleInfo) {
  if (state === "retired") return yield* refuse("schedule", `Cannot run "${name}": its source no longer lists it.`)
  const { schedules, now } = yield* loadSchedules([id])
  return schedules[0] ? { schedule: schedules[0], now } : yield* new ScheduleNotFound({ schedule: name })
})
