import { createHash } from "node:crypto"
import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { FetchHttpClient } from "effect/http"
import { askForConsent } from "../../../../src/jobs/office/mail/terminal-consent.ts"
import { OAuth } from "../../../../src/jobs/office/mail/oauth.ts"
import { startTokenServer } from "../support/oauth.ts"

it.live("signing in with a browser gives a refresh token, and a stray visit to the port does not count", () =>
  Effect.gen(function* () {
    const { tokenUrl, forms } = yield* startTokenServer("access")
    let asked = new URLSearchParams()
    const browser = (address: string) =>
      Effect.promise(async () => {
        asked = new URL(address).searchParams
        const back = asked.get("redirect_uri")
        expect((await fetch(`${back}/?code=other&state=wrong`)).status).toBe(404)
        await fetch(`${back}/?code=granted&state=${asked.get("state")}`)
      })
    const app = { tokenUrl, clientId: "app", consentUrl: "https://provider.test/auth?prompt=consent", scope: "mail" }
    expect(yield* askForConsent("anna@example.test", app, browser)).toBe("refresh-1")
    expect(asked.get("prompt")).toBe("consent")
    const proof = createHash("sha256")
      .update(forms[0]?.get("code_verifier") ?? "")
      .digest("base64url")
    expect(asked.get("code_challenge")).toBe(proof)
  }).pipe(Effect.provide(Layer.provide(OAuth.layer, FetchHttpClient.layer))),
)
