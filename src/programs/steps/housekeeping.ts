import { Effect } from "effect"
import { deliverNotifications } from "../../services/notifications/deliver.ts"
import { rescueJobs } from "../../services/queue/lease/rescue.ts"
import type { EngineStep } from "./step.ts"

export const recovery: EngineStep = {
  name: "recovery",
  wakeOn: ["WorkersLost", "Poll"],
  run: Effect.flatMap(rescueJobs, (jobs) =>
    Effect.as(
      jobs === 0 ? Effect.void : Effect.logWarning(`Rescued ${jobs} jobs from workers that stopped answering.`),
      undefined,
    ),
  ),
}

export const delivery: EngineStep = {
  name: "delivering notifications",
  wakeOn: ["NotificationStored", "Poll"],
  run: Effect.as(deliverNotifications, undefined),
}
