import { Effect } from "effect"
import { Schedules, Source, Switches } from "../../index.ts"
import { dayOf } from "../../jobs/office/companies/cells.ts"
import type { M2mSimulator, M2mTaxpayer } from "../../jobs/office/simulators/m2m.ts"
import type { MnbSimulator } from "../../jobs/office/simulators/mnb.ts"
import { activateTaxUser, saveTaxUser } from "../../jobs/office/tax/users.ts"
import { clients } from "./cast.ts"
import { dayMs } from "./history.ts"

interface Simulators {
  readonly m2m: Effect.Success<ReturnType<typeof M2mSimulator.start>>
  readonly mnb: Effect.Success<ReturnType<typeof MnbSimulator.start>>
}

/** The monthly VAT return whose deadline, the 20th of the following month, passed most recently. */
const overdueVatReturn = (now: number) => {
  const dueMonth = dayOf(new Date(now - 20 * dayMs)).slice(0, 7)
  const [year = "", month = ""] = dayOf(new Date(Date.parse(dueMonth) - dayMs))
    .slice(2)
    .split("-")
  return { form: `${year}65`, name: "Áfabevallás", period: `${year}${month}`, due: `${dueMonth}-20` }
}

/** Made-up rates, as MNB quotes them. */
const usualRates = { EUR: 392, USD: 334, CHF: 418, GBP: 451, JPY: 226, PLN: 92, CZK: 16, RON: 77 }

const ratesOf = (daysAgo: number) =>
  Object.fromEntries(
    Object.entries(usualRates).map(([currency, rate]) => [
      currency,
      (rate * (1 + Math.sin(daysAgo / 5 + rate) / 100)).toFixed(2),
    ]),
  )

/** Two debts, a missing return, a company that the office may not ask about, and a month of rates. */
export const askForTaxAndRates = Effect.fnUntraced(function* ({ m2m, mnb }: Simulators, now: number) {
  const troubles: Readonly<Record<number, M2mTaxpayer>> = {
    2: { owed: "412500", arrears: "38000" },
    3: { owed: "1250000", missingReturns: [overdueVatReturn(now)] },
    6: { resultCode: "NINCS_JOGOSULTSAG" },
  }
  for (const [index, { taxNumber }] of clients.entries()) {
    m2m.setTaxpayer(taxNumber, troubles[index] ?? { overpaid: `${index * 1200}` })
  }
  for (let ago = 1; ago <= 31; ago++) {
    const day = dayOf(new Date(now - ago * dayMs))
    const isWeekday = new Date(day).getUTCDay() % 6 !== 0
    if (isWeekday) mnb.publish(day, ratesOf(ago))
  }
  yield* saveTaxUser(m2m.addUser("accountant"), null)
  yield* activateTaxUser("accountant")
  yield* Switches.set("rates", true)
  yield* Effect.forEach(["office", "taxaccount", "missingtaxreturn"], Source.sync)
  for (const type of ["fxrate_sync", "taxaccount", "missingtaxreturn", "nav_tax_debt"]) {
    for (const { id } of yield* Schedules.list({ type })) yield* Schedules.runNow(id, { by: "owner" })
  }
})
