import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Layer, Redacted } from "effect"
import { FetchHttpClient } from "effect/http"
import { TestClock } from "effect/testing"
import { M2mSimulator } from "../../../../src/jobs/office/simulators/m2m.ts"
import { M2mClient } from "../../../../src/jobs/office/tax/m2m-client.ts"
import { m2mSignature } from "../../../../src/jobs/office/tax/m2m-protocol.ts"

const taxNumber = "12892312"

const activated = Effect.gen(function* () {
  yield* TestClock.setTime(Date.parse("2027-01-04T05:00Z"))
  const nav = yield* M2mSimulator.start()
  const settings = ConfigProvider.layer(ConfigProvider.fromUnknown({ NAV_M2M_BASE_URL: nav.url }))
  const client = yield* Effect.provide(M2mClient, Layer.provide(M2mClient.layer, [FetchHttpClient.layer, settings]))
  const { nonce, keyFirstHalf, ...credentials } = nav.addUser("accountant")
  const login = Redacted.make(credentials)
  const secondHalf = yield* client.redeemNonce(login, Redacted.make(nonce))
  const signer = { login, key: Redacted.make(keyFirstHalf + Redacted.value(secondHalf)) }
  yield* client.activate(signer)
  nav.setTaxpayer(taxNumber, {})
  return { nav, client, signer, logins: () => nav.requests.filter((name) => name === "Token").length }
})

it("signs as NAV's worked example does", () => {
  const signature = m2mSignature({
    messageId: "7eae9ecf-f735-4a4f-aa49-e85ea411a313",
    at: new Date("2024-05-10T12:38:47.900Z"),
    data: "26549118-0ddc-4e30-81bc-eaddd6f54b21",
    key: "FA12BC4567CA12BC4588",
  })
  expect(signature).toBe("LOHXJMDUZR4ETMOA9Y6XMLGHWCRR3/OJQ6T6JBDKQOG=")
})

it.effect("amounts keep every digit, periods become readable, and no data is not zero", () =>
  Effect.gen(function* () {
    const { nav, client, signer } = yield* activated
    const missingReturns = ["26", "263", "2602"].map((period) => ({
      form: "65",
      name: "ÁFA 1.0",
      period,
      due: "2026-12-20",
    }))
    nav.setTaxpayer(taxNumber, { owed: "9007199254740993.10", overpaid: "-1200.0", missingReturns })
    expect(yield* client.taxAccount(signer, taxNumber)).toMatchObject({ owed: "9007199254740993.1", overpaid: "-1200" })
    const missing = yield* client.missingReturns(signer, taxNumber)
    expect(missing?.map(({ name, period }) => `${name} ${period}`)).toEqual([
      "ÁFA 1.0 2026",
      "ÁFA 1.0 2026-02",
      "ÁFA 1.0 2026-Q3",
    ])
    expect(yield* client.taxDebt(signer, taxNumber)).toBeNull()
  }),
)

it.effect("one token serves many queries, and is renewed when it ages or is refused", () =>
  Effect.gen(function* () {
    const { nav, client, signer, logins } = yield* activated
    const query = client.taxAccount(signer, taxNumber)
    const before = logins()
    yield* Effect.all([query, query, query], { concurrency: 3 })
    expect(logins() - before).toBe(1)
    yield* TestClock.adjust("10 minutes")
    yield* query
    nav.revokeTokens()
    yield* query
    expect(logins() - before).toBe(3)
  }),
)

it.effect("a wrong password is tried once, not once for each company", () =>
  Effect.gen(function* () {
    const { client, signer, logins } = yield* activated
    const login = Redacted.make({ ...Redacted.value(signer.login), password: "wrong" })
    const before = logins()
    const errors = yield* Effect.replicateEffect(Effect.flip(client.taxDebt({ ...signer, login }, taxNumber)), 3)
    expect(errors.map((error) => error.code)).toEqual(Array(3).fill("TOKEN_CREATION_FAILED"))
    expect(logins() - before).toBe(1)
  }),
)

it.effect("a failure keeps NAV's own words and the message id but no secret, and 404 means no such record", () =>
  Effect.gen(function* () {
    const { nav, client, signer } = yield* activated
    const failure = Effect.flip(client.taxDebt(signer, taxNumber))
    nav.setTaxpayer(taxNumber, {
      resultCode: "EGYEB_HIBA",
      resultMessage: `Hibás:\n${Redacted.value(signer.login).password}`,
    })
    expect(yield* failure).toMatchObject({
      messageId: expect.stringMatching(/^[0-9a-f-]{36}$/),
      resultMessage: "Hibás: …",
      localized: { hu: "A NAV M2M hibát jelzett (EGYEB_HIBA). A NAV üzenete: „Hibás: …”" },
    })
    nav.setTaxpayer(taxNumber, { status: 404, resultMessage: "Nem található" })
    expect((yield* failure).message).toBe('NAV M2M has no such record (HTTP 404). NAV says: "Nem található"')
  }),
)

it.effect("NAV's codes and bad replies decide whether another attempt can help", () =>
  Effect.gen(function* () {
    const { nav, client, signer } = yield* activated
    const tagOf = (used = signer) => Effect.map(Effect.flip(client.taxDebt(used, taxNumber)), (error) => error._tag)
    expect(yield* tagOf({ ...signer, key: Redacted.make("another key") })).toBe("M2mFailed")
    for (const [resultCode, tag] of Object.entries({
      NINCS_JOGOSULTSAG: "M2mRefused",
      ERVENYTELEN_ADOALANY_AZONOSITO: "M2mRefused",
      LEKERDEZES_NEM_TELJESITHETO: "M2mRefused",
      JOGOSULTSAG_ELLENORZES_PROBLEMA: "M2mUnavailable",
      ADAT_NEM_ERHETO_EL: "M2mUnavailable",
      EGYEB_HIBA: "M2mFailed",
    })) {
      nav.setTaxpayer(taxNumber, { resultCode })
      expect(yield* tagOf()).toBe(tag)
    }
    for (const fault of ["down", "html", "cut-off", "oversized"] as const) {
      nav.misbehave(fault)
      expect(yield* tagOf()).toBe(fault === "down" ? "M2mUnavailable" : "M2mFailed")
    }
  }),
)
