import { Effect } from "effect"
import { Schedules, Source, Switches } from "../../index.ts"
import { dayOf } from "../../jobs/office/companies/cells.ts"
import { startManualSync } from "../../jobs/office/nav/manual-sync.ts"
import { M2mSimulator } from "../../jobs/office/simulators/m2m.ts"
import { startMailSimulator } from "../../jobs/office/simulators/mail.ts"
import { MnbSimulator } from "../../jobs/office/simulators/mnb.ts"
import { NavSimulator } from "../../jobs/office/simulators/nav.ts"
import { activateTaxUser, saveTaxUser } from "../../jobs/office/tax/users.ts"
import { clients, reportBetween } from "./cast.ts"
import { dayMs } from "./history.ts"
import { setUpMail } from "./mail.ts"
import { addPlugin } from "./plugin.ts"

export const startSimulators = Effect.all({
  nav: NavSimulator.start(),
  m2m: M2mSimulator.start(),
  mnb: MnbSimulator.start(),
  mail: startMailSimulator,
})

/** Gives the running engine something to do: the daily tax and rate jobs, a plugin, and a batch that takes minutes. */
export const getBusy = Effect.fnUntraced(function* (
  { nav, m2m, mnb, mail }: Effect.Success<typeof startSimulators>,
  now: number,
) {
  const daysAgo = (days: number) => dayOf(new Date(now - days * dayMs))
  for (const [index, { taxNumber }] of clients.entries()) {
    m2m.setTaxpayer(taxNumber, index === 2 ? { owed: "412500", arrears: "38000" } : { overpaid: `${index * 1200}` })
  }
  for (let ago = 1; ago <= 10; ago++) mnb.publish(daysAgo(ago), { EUR: `39${ago % 4}.25`, USD: `33${ago % 3}.80` })
  yield* saveTaxUser(m2m.addUser("accountant"), null)
  yield* activateTaxUser("accountant")
  yield* Switches.set("rates", true)
  yield* Effect.forEach(["office", "taxaccount"], Source.sync)
  for (const type of ["fxrate_sync", "taxaccount", "nav_tax_debt"]) {
    for (const { id } of yield* Schedules.list({ type })) yield* Schedules.runNow(id, { by: "accountant" })
  }
  yield* addPlugin
  yield* setUpMail(mail)

  nav.misbehave({ delayMs: 400 })
  yield* reportBetween(nav, 600, now - 180 * dayMs, now - 16 * dayMs)
  yield* startManualSync({ from: daysAgo(180), to: daysAgo(15) })
})
