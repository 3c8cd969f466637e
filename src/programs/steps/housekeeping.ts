import { Duration, Effect } from "effect"
import { settleBatches } from "../../services/batches/settle.ts"
import { resumeErasures } from "../../services/erasure/erase.ts"
import { deliverNotifications } from "../../services/notifications/deliver.ts"
import { forgetLapsedHooks, publishHooks } from "../../services/notifications/hook-upkeep.ts"
import { doLeftReviews } from "../../services/order/reviews.ts"
import { storeSetAside } from "../../services/queue/finish/finish.ts"
import { rescueJobs } from "../../services/queue/lease/rescue.ts"
import type { EngineStep } from "./step.ts"

export const recovery: EngineStep = {
  name: "recovery",
  wakeOn: ["WorkersLost", "Poll"],
  run: Effect.gen(function* () {
    const rescued = yield* rescueJobs
    if (rescued > 0) yield* Effect.logWarning(`Rescued ${rescued} jobs from workers that stopped answering.`)
    const stored = yield* storeSetAside
    if (stored === 0) return undefined
    yield* Effect.logInfo(`Stored ${stored} outcomes that had been set aside.`)
    return Duration.zero
  }),
}

export const settling: EngineStep = {
  name: "settling batches",
  wakeOn: ["BatchesUnsettled"],
  run: Effect.map(settleBatches, (allSettled) => (allSettled ? undefined : Duration.seconds(1))),
}

export const releasing: EngineStep = {
  name: "releasing blocked jobs",
  wakeOn: ["OrderUnsettled", "Poll"],
  run: doLeftReviews,
}

export const erasing: EngineStep = {
  name: "erasing tenants",
  wakeOn: [],
  run: Effect.map(resumeErasures, (allOver) => (allOver ? undefined : Duration.seconds(5))),
}

export const hookUpkeep: EngineStep = {
  name: "renewing hooks",
  wakeOn: [],
  run: Effect.as(Effect.andThen(publishHooks("renewing"), forgetLapsedHooks), undefined),
}

export const delivery: EngineStep = {
  name: "delivering notifications",
  wakeOn: ["NotificationStored", "Poll"],
  run: Effect.as(deliverNotifications, undefined),
}
