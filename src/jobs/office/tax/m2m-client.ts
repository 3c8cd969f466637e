import { createHash, randomUUID } from "node:crypto"
import { Clock, Config, Context, Effect, Layer, Redacted, type Schema, Semaphore } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { readReply } from "../shared/reply.ts"
import { decodeExactJson } from "./exact-json.ts"
import { type M2mError, m2mError } from "./m2m-errors.ts"
import * as Protocol from "./m2m-protocol.ts"
import type { MissingReturn, TaxAccount, TaxDebt } from "./values.ts"

/** The registered program and the person who uses it. These are not the Online Számla credentials. */
export type M2mLogin = Redacted.Redacted<{
  readonly clientId: string
  readonly clientSecret: string
  readonly username: string
  readonly password: string
}>

/** A login with its whole signing key. */
export interface M2mSigner {
  readonly login: M2mLogin
  readonly key: Redacted.Redacted
}

/** Null is NAV's "no data", which is no proof that nothing is owed. */
type Query<A> = (signer: M2mSigner, taxNumber: string) => Effect.Effect<A | null, M2mError>

const successCodes = new Set([
  "SIKERES",
  "NINCS_ADAT",
  "TOKEN_CREATION_SUCCESSFUL",
  "REDEEM_NONCE_SUCCESSFUL",
  "ACTIVATE_USER_REGISTRATION_SUCCESSFUL",
  "USER_REGISTRATION_ALREADY_ACTIVATED",
])
const tokenMarginMs = 30_000
// Hundreds of companies share one login. Trying a wrong password for each could get the person locked out.
const refusalMemoryMs = 3_600_000

/** NAV's own words about a call, without any secret that they quote from it. */
const resultMessageIn = (body: Uint8Array, secrets: ReadonlyArray<string>) =>
  decodeExactJson(Protocol.Remark, body).pipe(
    Effect.map(
      ({ resultMessage }) =>
        secrets
          .reduce((text, secret) => text.replaceAll(secret, "…"), resultMessage)
          .replace(/[\s\p{Cc}]+/gu, " ")
          .slice(0, 300)
          .toWellFormed()
          .trim() || undefined,
    ),
    Effect.orElseSucceed(() => undefined),
  )

const retryAfterOf = (seconds = "") => (/^\d{1,5}$/.test(seconds) ? Number(seconds) * 1000 : undefined)

const secretsOf = (login: M2mLogin) => [Redacted.value(login).clientSecret, Redacted.value(login).password]

const make = Effect.fnUntraced(function* (baseUrl: string) {
  const http = yield* HttpClient.HttpClient
  const origin = baseUrl.replace(/\/+$/, "")
  const tokens = new Map<string, { readonly token: Effect.Effect<string, M2mError>; readonly until: number }>()
  const oneLogin = yield* Semaphore.make(1)

  const send = <S extends Schema.Decoder<unknown>>(
    request: HttpClientRequest.HttpClientRequest,
    reply: S,
    secrets: ReadonlyArray<string>,
  ) => {
    const messageId = request.headers["messageid"]
    return Effect.gen(function* () {
      const limits = { service: "NAV M2M", maxBytes: 1024 ** 2, timeout: "60 seconds" } as const
      const { status, headers, body } = yield* readReply(http, HttpClientRequest.acceptJson(request), limits)
      const code = status === 200 ? (yield* decodeExactJson(Protocol.Result, body)).resultCode : `HTTP_${status}`
      if (successCodes.has(code)) return yield* decodeExactJson(reply, body)
      const resultMessage = yield* resultMessageIn(body, secrets)
      return yield* m2mError(code, { messageId, resultMessage, retryAfter: retryAfterOf(headers["retry-after"]) })
    }).pipe(
      // A span would record the address, and with it the signature.
      Effect.provideService(HttpClient.TracerDisabledWhen, () => true),
      Effect.catchTags({
        NoReply: ({ reason }) => m2mError("NO_REPLY", { messageId }, reason),
        ReplyTooLarge: () => m2mError("TOO_LARGE", { messageId }),
        SchemaError: () => m2mError("UNREADABLE", { messageId }),
      }),
    )
  }

  const post = (path: string, messageId: string, requestData: object) =>
    HttpClientRequest.post(`${origin}${Protocol.commonPath}/${path}`, { headers: { messageId } }).pipe(
      HttpClientRequest.bodyJsonUnsafe({ requestData }),
    )

  const keyOf = (login: M2mLogin) =>
    createHash("sha256")
      .update(JSON.stringify(Redacted.value(login)))
      .digest("hex")
  const forgetToken = (login: M2mLogin) => Effect.sync(() => void tokens.delete(keyOf(login)))

  const tokenOf = Effect.fnUntraced(function* (login: M2mLogin) {
    const key = keyOf(login)
    const now = yield* Clock.currentTimeMillis
    const held = tokens.get(key)
    if (held && now < held.until) return yield* held.token
    const request = post("tokenService/Token", randomUUID(), Redacted.value(login))
    const { accessToken, expires } = yield* send(request, Protocol.TokenReply, secretsOf(login)).pipe(
      Effect.tapErrorTag("M2mRefused", (error) =>
        Effect.sync(() => tokens.set(key, { token: Effect.fail(error), until: now + refusalMemoryMs })),
      ),
    )
    tokens.set(key, { token: Effect.succeed(accessToken), until: now + (expires ?? 600) * 1000 - tokenMarginMs })
    return accessToken
  }, oneLogin.withPermits(1))

  /** `build` runs just before each send, because a signature is good only for moments. */
  const authorised = <S extends Schema.Decoder<unknown>>(
    login: M2mLogin,
    reply: S,
    build: (message: { messageId: string; at: Date }) => HttpClientRequest.HttpClientRequest,
  ) => {
    const attempt = Effect.gen(function* () {
      const token = yield* tokenOf(login)
      const request = build({ messageId: randomUUID(), at: new Date(yield* Clock.currentTimeMillis) })
      return yield* send(HttpClientRequest.bearerToken(request, token), reply, [...secretsOf(login), token])
    })
    return Effect.catchIf(
      attempt,
      (error) => error.code === "HTTP_401",
      () => Effect.andThen(forgetToken(login), attempt),
    )
  }

  const query = <S extends Schema.Decoder<unknown>>(name: string, reply: S, signer: M2mSigner, taxNumber: string) =>
    authorised(signer.login, reply, (message) =>
      HttpClientRequest.get(`${origin}${Protocol.taxpayerPath}/${name}/${encodeURIComponent(taxNumber)}`, {
        headers: { messageId: message.messageId, "content-type": "application/json" },
        urlParams: { signature: Protocol.m2mSignature({ ...message, key: Redacted.value(signer.key) }) },
      }),
    ).pipe(Effect.withSpan(`M2mClient.${name}`))

  return M2mClient.of({
    logIn: (login) => forgetToken(login).pipe(Effect.andThen(tokenOf(login)), Effect.asVoid),

    redeemNonce: (login, nonce) =>
      authorised(login, Protocol.NonceReply, ({ messageId }) =>
        post("userregistrationService/Nonce", messageId, { nonce: Redacted.value(nonce) }),
      ).pipe(Effect.map((reply) => Redacted.make(reply.signatureKeySecondPart))),

    activate: ({ login, key }) =>
      authorised(login, Protocol.Result, (message) =>
        post("userregistrationService/Activation", message.messageId, {
          signature: Protocol.m2mSignature({ ...message, key: Redacted.value(key) }),
        }),
      ).pipe(Effect.andThen(forgetToken(login))),

    taxAccount: (signer, taxNumber) =>
      Effect.map(query("OsszesitettAdoszamla", Protocol.TaxAccountReply, signer, taxNumber), (reply) => {
        const account = reply.osszesitettAdoszamla
        if (!account) return null
        return {
          owed: account.adozoiTartozas ?? null,
          overpaid: account.adozoiTulfizetes ?? null,
          balance: account.ugyfelOsszesen ?? null,
          unbooked: account.konyveletlenOsszesen ?? null,
        }
      }),

    missingReturns: (signer, taxNumber) =>
      Effect.map(
        query("HianyzoBevallas", Protocol.MissingReturnsReply, signer, taxNumber),
        (reply) =>
          reply.hianyzoBevallas
            ?.map((missing) => ({
              form: missing.bevallasTipus,
              name: missing.bevallasMegnevezes,
              period: Protocol.readablePeriod(missing.bevallasIdoszak),
              due: missing.eredetiEsedekesseg,
            }))
            .toSorted((a, b) => `${a.due} ${a.form} ${a.period}`.localeCompare(`${b.due} ${b.form} ${b.period}`)) ??
          null,
      ),

    taxDebt: (signer, taxNumber) =>
      Effect.map(query("KoztartozasEgyenleg", Protocol.TaxDebtReply, signer, taxNumber), (reply) => {
        const debt = reply.koztartozasEgyenleg
        if (!debt) return null
        return {
          arrears: debt.osszesJogcimTeljesFennalloHatralek,
          titles: (debt.jogcimBontas ?? [])
            .map((title) => ({ code: title.kod, name: title.elnevezes, arrears: title.fennalloHatralek }))
            .toSorted((a, b) => a.code.localeCompare(b.code)),
        }
      }),
  })
})

/** NAV's M2M interface, for the tax account, missing returns and tax debt. It keeps and renews its own tokens. */
export class M2mClient extends Context.Service<
  M2mClient,
  {
    /** Asks for a new token, whatever the last answer was. */
    readonly logIn: (login: M2mLogin) => Effect.Effect<void, M2mError>
    /** Gives the second half of the signing key. Store it before `activate`, which ends the nonce. */
    readonly redeemNonce: (login: M2mLogin, nonce: Redacted.Redacted) => Effect.Effect<Redacted.Redacted, M2mError>
    readonly activate: (signer: M2mSigner) => Effect.Effect<void, M2mError>
    readonly taxAccount: Query<TaxAccount>
    readonly missingReturns: Query<ReadonlyArray<MissingReturn>>
    readonly taxDebt: Query<TaxDebt>
  }
>()("cronqueue/office/M2mClient") {
  /** Calls `NAV_M2M_BASE_URL`, by default NAV's live host. */
  static readonly layer = Layer.effect(
    M2mClient,
    Effect.flatMap(Config.String("NAV_M2M_BASE_URL").pipe(Config.withDefault("https://m2m.nav.gov.hu")), make),
  )
}
