import { createHash, randomBytes } from "node:crypto"
import { Deferred, Effect, Redacted } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { CommandFailed } from "../../../cli.ts"
import { serveOnLoopback } from "../shared/loopback.ts"
import { OAuth, type TokenRequest } from "./oauth.ts"

/** What is known of the two providers whose accounts take OAuth. */
export const providers = {
  gmail: () => ({
    hosts: { imap: "imap.gmail.com", smtp: "smtp.gmail.com" },
    tokenUrl: "https://oauth2.googleapis.com/token",
    consentUrl: `https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent`,
    scopes: { imap: "https://mail.google.com/", smtp: "https://mail.google.com/" },
  }),
  microsoft: (directory = "common") => ({
    hosts: { imap: "outlook.office365.com", smtp: "smtp.office365.com" },
    tokenUrl: `https://login.microsoftonline.com/${encodeURIComponent(directory)}/oauth2/v2.0/token`,
    consentUrl: `https://login.microsoftonline.com/${encodeURIComponent(directory)}/oauth2/v2.0/authorize`,
    scopes: {
      imap: "https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
      smtp: "https://outlook.office.com/SMTP.Send offline_access",
    },
  }),
}

/** Gets a refresh token by having the account's owner agree in a browser on this machine (RFC 8252, with PKCE). */
export const askForConsent = Effect.fnUntraced(function* (
  user: string,
  { consentUrl, scope, ...app }: Omit<TokenRequest, "grant"> & { readonly consentUrl: string; readonly scope: string },
  show: (address: string) => Effect.Effect<void>,
) {
  const state = randomBytes(16).toString("base64url")
  const verifier = randomBytes(32).toString("base64url")
  const answer = yield* Deferred.make<URLSearchParams>()
  const origin = yield* serveOnLoopback(
    Effect.gen(function* () {
      const { searchParams } = new URL((yield* HttpServerRequest.HttpServerRequest).url, "http://localhost")
      if (searchParams.get("state") !== state) return HttpServerResponse.empty({ status: 404 })
      yield* Deferred.succeed(answer, searchParams)
      return HttpServerResponse.text("You can close this page and go back to the terminal.")
    }),
  )
  // Microsoft's portal takes only this spelling of the loopback address.
  const redirect_uri = origin.replace("127.0.0.1", "localhost")
  const address = new URL(consentUrl)
  for (const [name, value] of Object.entries({
    response_type: "code",
    client_id: app.clientId,
    login_hint: user,
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
    redirect_uri,
    scope,
    state,
  })) {
    address.searchParams.set(name, value)
  }
  yield* show(address.href)

  const reply = yield* Deferred.await(answer)
  const code = reply.get("code")
  if (code === null) return yield* new CommandFailed({ message: `Access was not granted (${reply.get("error")}).` })
  const grant = { grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri }
  const { refreshToken } = yield* OAuth.use((oauth) => oauth.tokens(user, Redacted.make({ ...app, grant })))
  if (refreshToken) return Redacted.value(refreshToken)
  return yield* new CommandFailed({
    message: "The provider gave no refresh token. Allow the application offline access.",
  })
}, Effect.scoped)
