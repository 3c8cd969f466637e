import { Effect } from "effect"
import { healSchedules, pruneSchedules } from "../../services/schedules/upkeep.ts"
import { replaceableStep } from "./replaceable-step.ts"

/** Gives a next slot to each schedule that has lost its own, and prunes the ledger and retired schedules. */
export const Healing = replaceableStep("Healing", () =>
  Effect.andThen(healSchedules, Effect.asVoid(Effect.repeat(pruneSchedules, { while: (more) => more, times: 50 }))),
)
