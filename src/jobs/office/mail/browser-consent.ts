import { Duration, Effect, Redacted, Schema } from "effect"
import { Engine } from "../../../index.ts"
import { Vault } from "../shared/vault.ts"
import { saying } from "../shared/words.ts"
import { credentialsOf, findAccount, refuseClashes } from "./accounts.ts"
import { type ConsentInput, MailAccountInput } from "./api.ts"
import { beginConsent, ConsentFailed, redeemCode } from "./consent.ts"
import { Providers } from "./providers.ts"

const validFor = Duration.minutes(30)

/**
 * What is needed once the provider has answered. The browser keeps it meanwhile, encrypted, so any instance can finish
 * and a sign-in that is abandoned leaves nothing behind.
 */
const Ticket = Schema.fromJsonString(
  Schema.Struct({
    name: Schema.String,
    account: MailAccountInput,
    application: Schema.Struct({
      tokenUrl: Schema.String,
      clientId: Schema.String,
      clientSecret: Schema.optional(Schema.String),
    }),
    redirectUri: Schema.String,
    state: Schema.String,
    verifier: Schema.String,
    expiresAt: Schema.Finite,
  }),
)

const storedApplication = Effect.fnUntraced(function* (name: string, provider: ConsentInput["provider"]) {
  const account = yield* findAccount(name)
  const { credentials } = yield* credentialsOf(name)
  if (account.provider === provider && credentials !== undefined && "tokenUrl" in credentials) {
    const { tokenUrl, clientId, clientSecret } = credentials
    return { tokenUrl, clientId, clientSecret }
  }
  return yield* new ConsentFailed(
    saying({
      en: "This account has no application at that provider yet. Give its client id.",
      hu: "Ehhez a fiókhoz még nincs alkalmazás ennél a szolgáltatónál. Adja meg az ügyfél-azonosítóját.",
    }),
  )
})

/** Gives the provider's sign-in page, which sends the browser back to the dashboard. Nothing is stored yet. */
export const startConsent = Effect.fnUntraced(function* (name: string, input: ConsentInput) {
  const { protocol, user, company, redirectUri } = input
  const provider = (yield* Providers)[input.provider]
  const { scope, ...server } = provider[protocol]
  const account = { protocol, ...server, user, company, from: protocol === "smtp" ? (input.from ?? user) : undefined }
  yield* refuseClashes(name, account)
  const application = input.application
    ? {
        tokenUrl: provider.tokenUrl(input.application.directory),
        clientId: input.application.clientId,
        clientSecret: input.application.clientSecret,
      }
    : yield* storedApplication(name, input.provider)
  const consentUrl = provider.consentUrl(application.tokenUrl)
  const { url, ...secrets } = beginConsent({ consentUrl, scope, clientId: application.clientId, user, redirectUri })
  const expiresAt = (yield* Engine.now).getTime() + Duration.toMillis(validFor)
  const ticket = JSON.stringify({ name, account, application, redirectUri, expiresAt, ...secrets })
  return { url, ticket: yield* Vault.use((vault) => vault.seal(Redacted.make(ticket))) }
})

const outOfDate = () =>
  new ConsentFailed(
    saying({
      en: "This sign-in has expired, or was begun in another tab. Begin it again.",
      hu: "Ez a bejelentkezés lejárt, vagy másik lapon indult. Kezdje elölről.",
    }),
  )

/** The account that a ticket was made for, and the way to get its credentials. */
export const openTicket = Effect.fnUntraced(function* (sealed: string, state: string) {
  const ticket = yield* Vault.use((vault) => vault.open(sealed)).pipe(
    Effect.flatMap((text) => Schema.decodeEffect(Ticket)(Redacted.value(text))),
    Effect.mapError(outOfDate),
  )
  if (ticket.state !== state || ticket.expiresAt < (yield* Engine.now).getTime()) return yield* outOfDate()
  const { name, account, application, verifier, redirectUri } = ticket
  const redeem = (code: string) =>
    Effect.map(redeemCode(account.user ?? "", application, { code, verifier, redirectUri }), (refreshToken) => ({
      ...application,
      refreshToken,
    }))
  return { name, account, redeem }
})
