import { createHash, randomBytes } from "node:crypto"
import { Data, Effect, Redacted } from "effect"
import { saying, type Saying } from "../shared/words.ts"
import { OAuth, type TokenRequest } from "./oauth.ts"

/** Signing in at the provider gave no lasting access. */
export class ConsentFailed extends Data.TaggedError("ConsentFailed")<Saying> {}

/** An application that is registered with a mail provider. */
export type Application = Omit<TokenRequest, "grant">

export interface ConsentRequest {
  readonly consentUrl: string
  readonly scope: string
  readonly clientId: string
  readonly user: string
  readonly redirectUri: string
}

/** The page on which an account's owner agrees, and the two secrets that tie its answer to this request (PKCE). */
export const beginConsent = ({ consentUrl, scope, clientId, user, redirectUri }: ConsentRequest) => {
  // The dashboard knows the provider's answer by this beginning.
  const state = `mail.${randomBytes(16).toString("base64url")}`
  const verifier = randomBytes(32).toString("base64url")
  const address = new URL(consentUrl)
  for (const [name, value] of Object.entries({
    response_type: "code",
    client_id: clientId,
    login_hint: user,
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
    code_challenge_method: "S256",
    redirect_uri: redirectUri,
    scope,
    state,
  })) {
    address.searchParams.set(name, value)
  }
  return { url: address.href, state, verifier }
}

/** Trades the code that the provider sent back for a refresh token. */
export const redeemCode = Effect.fnUntraced(function* (
  user: string,
  application: Application,
  { code, verifier, redirectUri }: { readonly code: string; readonly verifier: string; readonly redirectUri: string },
) {
  const grant = { grant_type: "authorization_code", code, code_verifier: verifier, redirect_uri: redirectUri }
  const { refreshToken } = yield* OAuth.use((oauth) => oauth.tokens(user, Redacted.make({ ...application, grant })))
  if (refreshToken) return Redacted.value(refreshToken)
  return yield* new ConsentFailed(
    saying({
      en: "The provider gave no refresh token. Allow the application offline access.",
      hu: "A szolgáltató nem adott tartós hozzáférést. Engedélyezze az alkalmazásnak a kapcsolat nélküli hozzáférést.",
    }),
  )
})
