import { randomUUID } from "node:crypto"
import { Clock, Effect, Schema } from "effect"
import { HttpServerRequest } from "effect/http"
import { serveOnLoopback } from "../shared/loopback.ts"
import { commonPath, m2mSignature, taxpayerPath } from "../tax/m2m-protocol.ts"
import { type SimulatorFault, withFault } from "./faults.ts"

/** What the simulator knows of a taxpayer. Amounts are decimal text, and go out as JSON numbers digit for digit. */
export interface M2mTaxpayer {
  readonly owed?: string
  readonly overpaid?: string
  /** `period` is in NAV's form: `26`, `263` or `2602`. */
  readonly missingReturns?: ReadonlyArray<{ form: string; name: string; period: string; due: string }>
  readonly arrears?: string
  /** Answers every query about this taxpayer with this code. */
  readonly resultCode?: string
  /** Sent beside that code, or with `status`. */
  readonly resultMessage?: string
  /** Answers every query about this taxpayer with this HTTP status. */
  readonly status?: number
}

interface User {
  readonly credentials: Record<"clientId" | "clientSecret" | "username" | "password" | "keyFirstHalf" | "nonce", string>
  readonly keySecondHalf: string
  activated: boolean
}

/** Dashes join the parts of an API key, so no part has one. */
const keyPart = () => randomUUID().replaceAll("-", "")

const tokenSeconds = 600
const signatureSeconds = 60
const RequestBody = Schema.Struct({ requestData: Schema.Record(Schema.String, Schema.String) })

// Marks decimal text, so that `json` can write it without quotes.
const amount = (text = "0") => `#${text}#`
const json = (value: object) => ({ body: JSON.stringify(value).replace(/"#(-?[\d.]+)#"/g, "$1") })
const result = (resultCode: string, rest: object = {}) => json({ resultCode, ...rest })
const refuse = (status: number, resultMessage: string) => ({ status, ...json({ resultMessage }) })

const queries: Record<string, (taxpayer: M2mTaxpayer, adoalanyAzonosito: string) => { body: string }> = {
  OsszesitettAdoszamla: ({ owed, overpaid }) =>
    result("SIKERES", { osszesitettAdoszamla: { adozoiTartozas: amount(owed), adozoiTulfizetes: amount(overpaid) } }),
  HianyzoBevallas: ({ missingReturns = [] }, adoalanyAzonosito) =>
    missingReturns.length === 0
      ? result("NINCS_ADAT", { adoalanyAzonosito })
      : result("SIKERES", {
          adoalanyAzonosito,
          hianyzoBevallas: missingReturns.map(({ form, name, period, due }) => ({
            bevallasTipus: form,
            bevallasMegnevezes: name,
            bevallasIdoszak: period,
            eredetiEsedekesseg: due,
          })),
        }),
  KoztartozasEgyenleg: ({ arrears }) => {
    if (arrears === undefined) return result("NINCS_ADAT")
    const [due, none] = [amount(arrears), amount()]
    const title = { kod: "001", elnevezes: "Bírság", eloiras: due, fennalloHatralek: due }
    return result("SIKERES", {
      koztartozasEgyenleg: {
        osszesEloiras: due,
        osszesJogcimTeljesFennalloHatralek: due,
        osszesBefizetes: none,
        osszesJovairas: none,
        osszesVisszafizetes: none,
        jogcimBontas: [{ ...title, befizetes: none, jovairas: none, visszafizetes: none }],
      },
    })
  },
}

const start = Effect.fnUntraced(function* (options: { readonly port?: number } = {}) {
  const clock = yield* Clock.Clock
  let now = () => clock.currentTimeMillisUnsafe()
  let fault: SimulatorFault | undefined
  const users = new Map<string, User>()
  const taxpayers = new Map<string, M2mTaxpayer>()
  const tokens = new Map<string, { readonly user: User; readonly until: number }>()
  const messageIds = new Set<string>()
  const requests: Array<string> = []

  const signedBy = ({ credentials, keySecondHalf }: User, messageId: string, signature: string | null | undefined) => {
    const key = credentials.keyFirstHalf + keySecondHalf
    const recent = Array.from({ length: signatureSeconds + 1 }, (_, ago) => new Date(now() - ago * 1000))
    return recent.some((at) => m2mSignature({ messageId, at, key }) === signature)
  }

  const createToken = (data: Readonly<Record<string, string>>) => {
    const user = users.get(data.username ?? "")
    const fields = ["clientId", "clientSecret", "password"] as const
    if (!user || fields.some((field) => user.credentials[field] !== data[field])) return result("TOKEN_CREATION_FAILED")
    const accessToken = randomUUID()
    tokens.set(accessToken, { user, until: now() + tokenSeconds * 1000 })
    return result("TOKEN_CREATION_SUCCESSFUL", { accessToken, expires: tokenSeconds })
  }

  const answer = Effect.gen(function* () {
    const { headers, method, url } = yield* HttpServerRequest.HttpServerRequest
    const { pathname, searchParams } = new URL(url, "http://localhost")
    const [name = "", taxNumber = ""] = pathname.split("/").slice(5)
    requests.push(`${name} ${taxNumber}`.trim())

    const messageId = headers.messageid
    if (!messageId || messageIds.has(messageId)) return refuse(400, "messageId is missing or was used before")
    messageIds.add(messageId)
    const data = method === "POST" ? (yield* HttpServerRequest.schemaBodyJson(RequestBody)).requestData : {}
    if (pathname === `${commonPath}/tokenService/Token`) return createToken(data)

    const token = headers.authorization?.replace(/^Bearer /, "") ?? ""
    const { user, until = 0 } = tokens.get(token) ?? {}
    if (!user || now() >= until) return refuse(401, "The token is not valid")

    if (pathname === `${commonPath}/userregistrationService/Nonce`) {
      return user.activated || data.nonce !== user.credentials.nonce
        ? result("INVALID_NONCE")
        : result("REDEEM_NONCE_SUCCESSFUL", { signatureKeySecondPart: user.keySecondHalf })
    }
    if (pathname === `${commonPath}/userregistrationService/Activation`) {
      if (!signedBy(user, messageId, data.signature)) return result("INVALID_SIGNATURE")
      if (user.activated) return result("USER_REGISTRATION_ALREADY_ACTIVATED")
      user.activated = true
      tokens.delete(token)
      return result("ACTIVATE_USER_REGISTRATION_SUCCESSFUL")
    }

    const query = Object.hasOwn(queries, name) && pathname.startsWith(taxpayerPath) ? queries[name] : undefined
    if (!query) return refuse(404, "No such operation")
    if (!user.activated) return refuse(403, "The registration is not activated")
    const about = { adoalanyAzonosito: taxNumber }
    if (!signedBy(user, messageId, searchParams.get("signature"))) return result("ERVENYTELEN_ALAIRAS", about)
    const taxpayer: M2mTaxpayer = taxpayers.get(taxNumber) ?? { resultCode: "NINCS_JOGOSULTSAG" }
    const { resultCode, resultMessage, status } = taxpayer
    if (status) return refuse(status, resultMessage ?? "")
    return resultCode ? result(resultCode, { ...about, resultMessage }) : query(taxpayer, taxNumber)
  }).pipe(Effect.orElseSucceed(() => refuse(400, "The body is not a request")))

  const register = <Secret extends string>(username: string, secret: () => Secret) => {
    const client = { clientId: randomUUID(), clientSecret: randomUUID() }
    const credentials = { ...client, username, password: secret(), keyFirstHalf: secret(), nonce: secret() }
    users.set(username, { credentials, keySecondHalf: randomUUID(), activated: false })
    return credentials
  }

  const url = yield* serveOnLoopback(
    Effect.suspend(() => withFault(fault, "application/json", answer)),
    options.port,
  )
  return {
    /** The value for `NAV_M2M_BASE_URL`. */
    url,
    /** The calls so far, such as `Token` and `HianyzoBevallas 12892312`. */
    requests: requests as ReadonlyArray<string>,
    /** Registers a person, not yet activated, and gives the credentials that NAV would issue. */
    addUser: (username: string) => register(username, () => randomUUID()),
    /** The same, with the API key in one piece. The user name may have no dash. */
    addApiKey: (name: string) => {
      const { clientId, clientSecret, username, password, keyFirstHalf, nonce } = register(name, keyPart)
      return { clientId, clientSecret, apiKey: [username, password, keyFirstHalf, nonce].join("-") }
    },
    /** Sets what is said about a taxpayer. Nobody represents one that was never set. */
    setTaxpayer: (taxNumber: string, taxpayer: M2mTaxpayer) => void taxpayers.set(taxNumber, taxpayer),
    /** Ends every token before its time. */
    revokeTokens: () => tokens.clear(),
    /** Misbehaves from now on. With no argument it behaves again. */
    misbehave: (next?: SimulatorFault) => void (fault = next),
    /** Takes its time from the caller's clock from now on: run this inside a test engine that started later. */
    followClock: Clock.clockWith((theirs) => Effect.sync(() => void (now = () => theirs.currentTimeMillisUnsafe()))),
  }
})

/** NAV M2M as a real HTTP server on loopback. It checks tokens and signatures, and refuses a reused message id. */
export const M2mSimulator = { start }
