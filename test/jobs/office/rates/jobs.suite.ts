import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Switches } from "../../../../src/index.ts"
import { MnbSimulator } from "../../../../src/jobs/office/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { api, backOffice, query, told } from "../support/back-office.ts"

describeOnBoth("exchange rates", (database) => {
  it.effect("are fetched once switched on, with gaps filled and exact averages", () =>
    Effect.flatMap(MnbSimulator.start(), (mnb) =>
      Effect.gen(function* () {
        const rates = yield* api.rates
        const euroOn = (date: string) => rates.list({ query: { date, currency: "eur" } })
        mnb.publish("2025-12-31", { EUR: "500" })
        mnb.publish("2026-01-05", { EUR: "400.10", JPY: "248.17" })
        mnb.publish("2026-01-09", { EUR: "400.20" })
        mnb.publish("2026-01-13", { EUR: "400.40" })
        yield* TestEngine.advance("1 day")
        expect(mnb.requests).toEqual([])

        yield* Switches.set("rates", true)
        yield* TestEngine.advance("1 day")
        expect(yield* rates.list({ query: {} })).toEqual([
          { currency: "EUR", day: "2026-01-13", rate: "400.4", monthAverage: "400.233333", yearAverage: "400.233333" },
          { currency: "JPY", day: "2026-01-05", rate: "2.4817", monthAverage: "2.4817", yearAverage: "2.4817" },
        ])
        expect(yield* euroOn("2026-01-11")).toMatchObject([{ day: "2026-01-09", monthAverage: "400.15" }])

        yield* TestEngine.advance("1 day")
        yield* query("delete from office.exchange_rate where day = '2026-01-09'")
        mnb.publish("2026-02-02", { EUR: "410" })
        yield* TestEngine.outage("20 days")
        yield* TestEngine.advance("1 day")
        expect(mnb.requests.map(({ from }) => from)).toEqual(["2026-01-01", "2026-01-13", "2026-01-09"])
        expect(yield* euroOn("2026-02-03")).toMatchObject([{ monthAverage: "410", yearAverage: "402.675" }])

        expect(yield* rates.sync({ payload: { from: "2025-12-01" } })).toEqual({ stored: 1 })
        const turn = yield* rates.history({ params: { currency: "EUR" }, query: { to: "2026-01-05" } })
        expect(turn.map((rate) => rate.yearAverage)).toEqual(["500", "400.1"])
        expect(yield* told()).toEqual([])
      }).pipe(Effect.provide(backOffice({ database, variables: { MNB_URL: mnb.url } }))),
    ),
  )
})

it.effect("days on which MNB was down are fetched later, and are not taken for holidays", () =>
  Effect.flatMap(MnbSimulator.start(), (mnb) =>
    Effect.gen(function* () {
      for (const day of ["12", "13", "14"]) mnb.publish(`2026-01-${day}`, { EUR: `4${day}` })
      mnb.misbehave("html")
      yield* Switches.set("rates", true)
      yield* TestEngine.advance("2 days")
      expect(yield* told()).toEqual([
        expect.stringContaining("MNB's reply is an HTML page"),
        expect.stringContaining("has never succeeded"),
      ])
      mnb.misbehave()
      yield* TestEngine.advance("1 day")
      const stored = yield* (yield* api.rates).history({ params: { currency: "EUR" }, query: {} })
      expect(stored.map(({ rate }) => rate)).toEqual(["412", "413", "414"])
    }).pipe(Effect.provide(backOffice({ variables: { MNB_URL: mnb.url } }))),
  ),
)
