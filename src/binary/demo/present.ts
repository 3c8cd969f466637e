import { Effect } from "effect"
import { dayOf } from "../../jobs/office/companies/cells.ts"
import { startManualSync } from "../../jobs/office/nav/manual-sync.ts"
import { M2mSimulator } from "../../jobs/office/simulators/m2m.ts"
import { startMailSimulator } from "../../jobs/office/simulators/mail.ts"
import { MnbSimulator } from "../../jobs/office/simulators/mnb.ts"
import { NavSimulator } from "../../jobs/office/simulators/nav.ts"
import { reportBetween } from "./cast.ts"
import { dayMs } from "./history.ts"
import { setUpMail } from "./mail.ts"
import { closeLastMonth } from "./month-close.ts"
import { addPapers } from "./papers.ts"
import { addPlugin } from "./plugin.ts"
import { askForTaxAndRates } from "./tax-and-rates.ts"

export const startSimulators = Effect.all({
  nav: NavSimulator.start(),
  m2m: M2mSimulator.start(),
  mnb: MnbSimulator.start(),
  mail: startMailSimulator,
})

/** Gives the running engine something to do: the daily tax and rate jobs, a plugin, workflows, and a batch that takes minutes. */
export const getBusy = Effect.fnUntraced(function* (
  { nav, m2m, mnb, mail }: Effect.Success<typeof startSimulators>,
  now: number,
) {
  const daysAgo = (days: number) => dayOf(new Date(now - days * dayMs))
  yield* askForTaxAndRates({ m2m, mnb }, now)
  yield* addPlugin
  yield* setUpMail(mail)
  yield* addPapers
  yield* closeLastMonth(new Date(now))

  nav.misbehave({ delayMs: 400 })
  yield* reportBetween(nav, 600, now - 180 * dayMs, now - 16 * dayMs)
  yield* startManualSync({ from: daysAgo(180), to: daysAgo(15) })
})
