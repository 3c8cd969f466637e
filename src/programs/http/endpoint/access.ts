import { createHash, timingSafeEqual } from "node:crypto"
import { unescape } from "node:querystring"
import { Config, Context, Effect, Redacted } from "effect"
import type { HttpServerRequest } from "effect/http"
import * as Groups from "../../../services/people/groups.ts"
import type { Grant } from "../../../services/rights.ts"
import { Forbidden, Unauthorized, Unavailable } from "../api/errors.ts"
import { type Audience, audienceOf } from "../api/group.ts"
import type { Endpoint } from "../api/scope.ts"
import { refusalOfUser } from "./permission.ts"

/** Who is calling. The name goes into the audit log. */
export interface Caller {
  readonly name: string
  /** `admin` may do everything and `read` may see everything. An `operator` works on her tenants, and a `viewer` reads them. */
  readonly role: "admin" | "read" | "cron" | "anonymous" | "operator" | "viewer"
  /** Limits the caller to these tenants, and to the members of `groups`. With either, `admin` means `operator`, and `read` means `viewer`. */
  readonly tenants?: ReadonlyArray<string> | undefined
  readonly groups?: ReadonlyArray<string> | undefined
  /** What an operator or a viewer is entitled to, such as `navapi`. */
  readonly features?: ReadonlyArray<string> | undefined
}

const anonymous: Caller = { name: "anonymous", role: "anonymous" }

/** The caller of the request that is being handled. */
export const CurrentCaller = Context.Reference<Caller>("cronqueue/CurrentCaller", { defaultValue: () => anonymous })

type Request = HttpServerRequest.HttpServerRequest
type Secret = Redacted.Redacted<string> | undefined

/** Who gets in. With no token and no `authenticate`, every caller on this machine does, and nobody else. */
export interface Access {
  /** Opens everything. */
  readonly adminToken?: Secret
  /** Opens what changes nothing. */
  readonly readToken?: Secret
  /** Opens `/cron/tick` and `/cron/status`. */
  readonly cronSecret?: Secret
  /** The host's own sign-in, asked where a request has no valid token. `undefined` turns the caller away. */
  readonly authenticate?: ((request: Request) => Effect.Effect<Caller | undefined>) | undefined
}

const secretSetting = (name: string) =>
  Config.String(name).pipe(
    Config.withDefault(""),
    Config.map((text) => (text.trim() === "" ? undefined : Redacted.make(text.trim()))),
  )

export const accessFromEnvironment: Config.Config<Access> = Config.all({
  adminToken: secretSetting("CRONQUEUE_ADMIN_TOKEN"),
  readToken: secretSetting("CRONQUEUE_READ_TOKEN"),
  cronSecret: secretSetting("CRONQUEUE_SECRET"),
})

/** Whether nothing but being on this machine is asked of a caller. */
export const isOpen = (access: Access) => !access.adminToken && !access.readToken && !access.authenticate

// Digests are of one length, so the time taken gives away neither the secret nor its size.
const digest = (text: string) => createHash("sha256").update(text).digest()
const matches = (presented: string | undefined, secret: Secret) =>
  presented !== undefined && secret !== undefined && timingSafeEqual(digest(presented), digest(Redacted.value(secret)))

/** The header in which a caller may say who it is, percent-encoded, for the audit log. It grants nothing. */
export const actorHeader = "cronqueue-actor"

const named = (request: Request, credential: string, role: Caller["role"]): Caller => {
  const claimed = unescape(request.headers[actorHeader] ?? "")
    .replace(/\p{Cc}/gu, "")
    .slice(0, 100)
  return { role, name: claimed ? `${claimed} (${credential})` : credential }
}

export const bearerOf = (request: Request) => /^bearer +(.+)$/i.exec(request.headers["authorization"] ?? "")?.[1]

const identify = Effect.fnUntraced(function* (access: Access, request: Request, audience: Audience) {
  const bearer = bearerOf(request)
  if (matches(bearer, access.adminToken)) return named(request, "admin token", "admin")
  if (audience === "cron" && access.cronSecret) {
    const inAddress = new URLSearchParams(request.url.replace(/^[^?]*/, "")).get("secret") ?? undefined
    if (matches(bearer, access.cronSecret) || matches(inAddress, access.cronSecret))
      return named(request, "cron secret", "cron")
  }
  if (matches(bearer, access.readToken)) return named(request, "read token", "read")
  if (access.authenticate) return (yield* access.authenticate(request)) ?? anonymous
  const needsSecret = audience === "cron" && access.cronSecret !== undefined
  return isOpen(access) && !needsSecret ? named(request, "local", "admin") : anonymous
})

const limitedRoles: Partial<Record<Caller["role"], Caller["role"]>> = { admin: "operator", read: "viewer" }

const withLimitedRole = (caller: Caller): Caller =>
  (caller.tenants ?? caller.groups) ? { ...caller, role: limitedRoles[caller.role] ?? caller.role } : caller

const grantOf = Effect.fnUntraced(function* ({ tenants = [], groups = [], features = [] }: Caller) {
  const members = yield* Effect.forEach(groups, Groups.members).pipe(
    Effect.mapError(({ message }) => new Unavailable({ message })),
  )
  return { user: undefined, tenants: new Set([...tenants, ...members.flat()]), groups, features } satisfies Grant
})

/** Says who is calling and what limits her, or why she may not call this endpoint. */
export const admit = Effect.fnUntraced(function* (access: Access, request: Request, endpoint: Endpoint) {
  const audience = audienceOf(endpoint)
  if (audience === "public") return { caller: anonymous, grant: yield* grantOf(anonymous) }
  const caller = withLimitedRole(yield* identify(access, request, audience))
  if (caller.role === "admin" || caller.role === audience) return { caller, grant: undefined }
  if (caller.role === "operator" || caller.role === "viewer") {
    const grant = yield* grantOf(caller)
    return yield* refusalOfUser(caller.role, grant, endpoint) ?? Effect.succeed({ caller, grant })
  }
  if (audience === "cron") {
    return yield* new Forbidden({
      message: access.cronSecret
        ? "This route needs the cron secret (CRONQUEUE_SECRET), as ?secret= or as a bearer token."
        : "This route needs the admin token as a bearer token. Set CRONQUEUE_SECRET to give cron a secret of its own.",
    })
  }
  if (caller.role === "read") {
    return yield* new Forbidden({
      message: "Read access changes nothing. Use the admin token (CRONQUEUE_ADMIN_TOKEN).",
    })
  }
  return yield* new Unauthorized({
    message: "This route needs a valid token: send CRONQUEUE_ADMIN_TOKEN or CRONQUEUE_READ_TOKEN as a bearer token.",
  })
})
