import { existsSync, readFileSync } from "node:fs"
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer } from "effect"
import { FetchHttpClient } from "effect/http"
import { MnbClient, readRates } from "../../../../src/jobs/office/rates/mnb-client.ts"
import { MnbSimulator } from "../../../../src/jobs/office/simulators/mnb.ts"

const sample = new URL("../../../../../shared/nav/rates/mnb-GetExchangeRates-response.xml", import.meta.url)
if (!existsSync(sample)) console.warn("Skipping the test of MNB's own reply: ../shared/nav/rates is absent.")

const ratesFrom = (MNB_URL: string) =>
  MnbClient.use((mnb) => mnb.rates("2027-01-04", "2027-01-05")).pipe(
    Effect.provide(
      Layer.provide(MnbClient.layer, [
        FetchHttpClient.layer,
        ConfigProvider.layer(ConfigProvider.fromUnknown({ MNB_URL })),
      ]),
    ),
  )

it.effect.skipIf(!existsSync(sample))("a reply recorded from MNB is read whole", () =>
  Effect.gen(function* () {
    const rates = yield* readRates(readFileSync(sample))
    expect(rates).toHaveLength(5 * 32)
    expect(rates).toContainEqual({ day: "2025-03-28", currency: "EUR", rate: "402.61" })
    expect(rates).toContainEqual({ day: "2025-03-28", currency: "JPY", rate: "2.4817" })
  }),
)

it.effect("rates are exact, and per one unit where MNB quotes a hundred", () =>
  Effect.gen(function* () {
    const mnb = yield* MnbSimulator.start()
    mnb.publish("2027-01-04", { EUR: "401.10", IDR: "2.26", RUB: "" })
    mnb.publish("2027-01-06", { EUR: "1" })
    expect(yield* ratesFrom(mnb.url)).toEqual([
      { day: "2027-01-04", currency: "EUR", rate: "401.1" },
      { day: "2027-01-04", currency: "IDR", rate: "0.0226" },
    ])
  }),
)

it.effect.each([
  ["down", "MnbUnavailable", "HTTP 503"],
  ["html", "MnbReplyUnreadable", "an HTML page"],
  ["cut-off", "MnbReplyUnreadable", "cut-off"],
  ["oversized", "MnbReplyUnreadable", "larger than"],
] as const)("a reply that is %s fails in plain words", ([fault, tag, words]) =>
  Effect.gen(function* () {
    const mnb = yield* MnbSimulator.start()
    mnb.misbehave(fault)
    const error = yield* Effect.flip(ratesFrom(mnb.url))
    expect([error._tag, error.message]).toEqual([tag, expect.stringContaining(words)])
  }),
)

it.effect("a rate that is no number is refused by name", () =>
  Effect.gen(function* () {
    const mnb = yield* MnbSimulator.start()
    mnb.publish("2027-01-04", { EUR: "n/a" })
    expect((yield* Effect.flip(ratesFrom(mnb.url))).message).toContain("EUR on 2027-01-04")
  }),
)
