import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { finding } from "./views/finding.ts"

/** A channel that fails is tried again at each look, so one that has not been tried lately has been removed. */
export const failingAlertChannels = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const failing = yield* sql<{ name: string; error: string }>`
    select name, error from cronqueue.alert_channel
    where error is not null and name <> '' and tried_at between cronqueue.now() - interval '3 minutes' and cronqueue.future()
    order by name`
  return failing.map(({ name, error }) =>
    finding(
      "alerts_failing",
      { en: `Alerts cannot be sent to ${name}: ${error}`, hu: `Ide nem küldhető riasztás: ${name}. Ok: ${error}` },
      {
        en: "Correct its address, and try it with `cronqueue alerts test`. What it has missed is sent then.",
        hu: "Javítsa a címét, és próbálja ki a `cronqueue alerts test` paranccsal. Az elmaradt riasztásokat akkor megkapja.",
      },
      { name, error },
    ),
  )
})
