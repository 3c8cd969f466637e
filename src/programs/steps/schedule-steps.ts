import { Clock, Effect } from "effect"
import { Cronqueue } from "../../services/cronqueue.ts"
import { InPass } from "../../services/schedules/in-pass.ts"
import { makeDueSlots } from "./due-slots.ts"
import { handleExpired } from "./handle-expired.ts"
import { Healing } from "./healing.ts"
import { Seeding, timeToNextRead } from "./seeding.ts"
import type { EngineStep } from "./step.ts"

/** Healing looks at every schedule, so a busy source's wake-ups must not each cause it. */
const HEAL_EVERY_MS = 30_000

/** The steps about schedules, for one start of an engine. A pass runs them in this order; `serve` has two actors. */
export const makeScheduleSteps = Effect.gen(function* () {
  const { settings } = yield* Cronqueue
  const wakeOn: EngineStep["wakeOn"] = ["Poll", "SourcesChanged", "SwitchesChanged"]
  let healedAt = -Infinity
  const heal = Effect.gen(function* () {
    const time = yield* Clock.currentTimeMillis
    if (settings.polls && !(yield* InPass) && Math.abs(time - healedAt) < HEAL_EVERY_MS) return
    yield* Healing.run()
    healedAt = time
  })

  const scheduler: Array<EngineStep> = [yield* makeDueSlots, handleExpired]
  const reconciler: Array<EngineStep> = [
    { name: "seeding global schedules", wakeOn, run: Effect.as(Seeding.run("global"), undefined) },
    { name: "seeding tenant schedules", wakeOn, run: Effect.andThen(Seeding.run("tenant"), timeToNextRead) },
    { name: "healing", wakeOn, run: Effect.as(heal, undefined) },
  ]
  return { scheduler, reconciler }
})
