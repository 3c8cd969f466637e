import { Deferred, Effect } from "effect"
import { HttpServerRequest, HttpServerResponse } from "effect/http"
import { CommandFailed } from "../../../cli.ts"
import { serveOnLoopback } from "../shared/loopback.ts"
import { type Application, beginConsent, redeemCode } from "./consent.ts"

/** Gets a refresh token by having the account's owner agree in a browser on this machine (RFC 8252). */
export const askForConsent = Effect.fnUntraced(function* (
  user: string,
  { consentUrl, scope, ...application }: Application & { readonly consentUrl: string; readonly scope: string },
  show: (address: string) => Effect.Effect<void>,
) {
  let expectedState: string | undefined
  const answer = yield* Deferred.make<URLSearchParams>()
  const origin = yield* serveOnLoopback(
    Effect.gen(function* () {
      const { searchParams } = new URL((yield* HttpServerRequest.HttpServerRequest).url, "http://localhost")
      if (searchParams.get("state") !== expectedState) return HttpServerResponse.empty({ status: 404 })
      yield* Deferred.succeed(answer, searchParams)
      return HttpServerResponse.text("You can close this page and go back to the terminal.")
    }),
  )
  // Microsoft's portal takes only this spelling of the loopback address.
  const redirectUri = origin.replace("127.0.0.1", "localhost")
  const { url, state, verifier } = beginConsent({
    consentUrl,
    scope,
    clientId: application.clientId,
    user,
    redirectUri,
  })
  expectedState = state
  yield* show(url)

  const reply = yield* Deferred.await(answer)
  const code = reply.get("code")
  if (code === null) return yield* new CommandFailed({ message: `Access was not granted (${reply.get("error")}).` })
  return yield* redeemCode(user, application, { code, verifier, redirectUri }).pipe(
    Effect.catchTag("ConsentFailed", ({ message }) => new CommandFailed({ message })),
  )
}, Effect.scoped)
