import { Effect, Layer } from "effect"
import { Job, Switches } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { MnbClient } from "./mnb-client.ts"
import { markHolidays, rangesToFetch, saveRates, updateAverages } from "./store.ts"

/** Stores MNB's exchange rates and fills gaps. */
export const FxRateSync = Job.make("fxrate_sync", {
  title: { en: "Exchange rates", hu: "Árfolyamok lekérése" },
  errors: { MnbUnavailable: "transient", MnbReplyUnreadable: "other", SqlError: "transient" },
  expiry: "replace",
  switch: "rates",
  notify: { found: false, failure: "oncePerCause" },
})

/** Works out the month-to-date and year-to-date averages of the stored rates. */
export const AvgRateDaily = Job.make("avgrate_daily", {
  title: { en: "Average rates", hu: "Átlagárfolyamok számítása" },
  errors: { SqlError: "transient" },
  expiry: "replace",
  switch: "rates",
  concurrency: 1,
  notify: { found: false, failure: "oncePerCause" },
})

/** Gives how many rates were new or corrected. */
export const syncRates = Effect.fnUntraced(function* (from?: string) {
  const mnb = yield* MnbClient
  let stored = 0
  for (const range of yield* rangesToFetch(from)) stored += yield* saveRates(yield* mnb.rates(range.from, range.to))
  yield* markHolidays
  return stored
})

const FxRateSyncLive = FxRateSync.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const found = yield* syncRates()
    run.report({ found, summary: { en: `Rates stored: ${found}.`, hu: `Eltárolt árfolyamok: ${found}.` } })
    // A sync that comes late, after retries or an outage, would otherwise leave the averages a day behind.
    if (found > 0) run.followUp(AvgRateDaily.request({}))
  }),
  { fallback: true },
)

const AvgRateDailyLive = AvgRateDaily.toLayer(
  (_, run) =>
    Effect.map(updateAverages, (found) =>
      run.report({ found, summary: { en: `Averages updated: ${found}.`, hu: `Frissített átlagok: ${found}.` } }),
    ),
  { fallback: true },
)

export const ratesLayer = Layer.mergeAll(
  // Off at first, because nothing may call MNB until an operator asks for it.
  Switches.declare("rates", false),
  FxRateSyncLive,
  AvgRateDailyLive,
)

export const ratesSchedules: ReadonlyArray<GlobalSchedule> = [
  // MNB fixes its rates at 11:00, and has them online by about noon.
  { job: FxRateSync, timing: { cron: "30 12 * * *", zone: "Europe/Budapest" } },
  { job: AvgRateDaily, timing: { cron: "0 13 * * *", zone: "Europe/Budapest" } },
]
