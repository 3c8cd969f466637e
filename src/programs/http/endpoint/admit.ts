import { createHash, timingSafeEqual } from "node:crypto"
import { unescape } from "node:querystring"
import { Context, Effect, Redacted } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import type { Grant } from "../../../services/grant.ts"
import { holderOf, looksLikePersonalToken } from "../../../services/people/credentials.ts"
import { heldBy } from "../../../services/people/entitlement-lookup.ts"
import * as Groups from "../../../services/people/groups.ts"
import { Forbidden, Unauthorized, Unavailable } from "../api/errors.ts"
import { audienceOf } from "../api/group.ts"
import type { Endpoint } from "../api/scope.ts"
import {
  type Access,
  actorHeader,
  anonymous,
  type Caller,
  isOpenWithoutUsers,
  type KnownCaller,
  type Request,
  type Secret,
} from "./access.ts"
import { bearerOf, refusalWhileOpen, sessionOf } from "./origin.ts"
import { refusalOfUser } from "./permission.ts"
import type { UsersExist } from "./users-exist.ts"

// Digests are of one length, so the time taken gives away neither the secret nor its size.
const digest = (text: string) => createHash("sha256").update(text).digest()
const matches = (presented: string | undefined, secret: Secret) =>
  presented !== undefined && secret !== undefined && timingSafeEqual(digest(presented), digest(Redacted.value(secret)))

const named = (request: Request, credential: string, role: Caller["role"]): KnownCaller => {
  const claimed = unescape(request.headers[actorHeader] ?? "")
    .replace(/\p{Cc}/gu, "")
    .slice(0, 100)
  return { role, name: claimed ? `${claimed} (${credential})` : credential }
}

/**
 * For the demo alone, whose data is made up. It has users, so that a browser is asked to sign in, but a script on this
 * machine can call it with no credential.
 */
export const AdmitsLocalScripts = Context.Reference<boolean>("cronqueue/AdmitsLocalScripts", {
  defaultValue: () => false,
})

/** What decides who gets in. */
export interface Gate {
  readonly access: Access
  readonly usersExist: UsersExist
  readonly admitsLocalScripts: boolean
  /** Those that some endpoint asks for. */
  readonly features: ReadonlyArray<string>
}

/** These say what is wrong while the database is away, so they cannot wait for it. */
const needsNoDatabase = (path: string) =>
  /^\/(metrics|cron\/status|api\/v1\/(session|status|alerts(\/test)?))$/.test(path)

const userWith = Effect.fnUntraced(function* (kind: "session" | "token", secret: string) {
  const holder = yield* holderOf(kind, secret)
  if (holder === undefined) return undefined
  const { name, role } = holder
  const caller: KnownCaller = role === "admin" ? { name, role, user: name } : { ...holder, user: name }
  return caller
})

const identify = Effect.fnUntraced(function* (gate: Gate, request: Request, endpoint: Endpoint) {
  const { access, usersExist } = gate
  const audience = audienceOf(endpoint)
  const bearer = bearerOf(request)
  if (matches(bearer, access.adminToken)) return named(request, "admin token", "admin")
  if (audience === "cron" && access.cronSecret) {
    const inAddress = new URLSearchParams(request.url.replace(/^[^?]*/, "")).get("secret") ?? undefined
    if (matches(bearer, access.cronSecret) || matches(inAddress, access.cronSecret))
      return named(request, "cron secret", "cron")
  }
  if (matches(bearer, access.readToken)) return named(request, "read token", "read")
  if (bearer !== undefined && looksLikePersonalToken(bearer)) return (yield* userWith("token", bearer)) ?? anonymous

  // A GET of /cron/tick runs jobs, and a browser that follows a link must not.
  const session = bearer === undefined && audience !== "cron" ? sessionOf(request) : undefined
  const user = session ? yield* userWith("session", session) : undefined
  if (user !== undefined) return user
  if (access.authenticate) {
    const hosted = yield* access.authenticate(request)
    return hosted ? { ...hosted, user: undefined, isLocal: false } : anonymous
  }

  const needsSecret = audience === "cron" && access.cronSecret !== undefined
  if (!isOpenWithoutUsers(access) || needsSecret || refusalWhileOpen(request) !== undefined) return anonymous
  const isClosed = yield* needsNoDatabase(endpoint.path) ? usersExist.lastKnown : usersExist.now
  const isBareScript = (request.headers["sec-fetch-site"] ?? bearer ?? request.headers["cookie"]) === undefined
  return isClosed && !(gate.admitsLocalScripts && isBareScript)
    ? anonymous
    : { ...named(request, "local", "admin"), isLocal: true }
})

const limitedRoles: Partial<Record<Caller["role"], Caller["role"]>> = { admin: "operator", read: "viewer" }

const withLimitedRole = (caller: KnownCaller): KnownCaller =>
  (caller.tenants ?? caller.groups) ? { ...caller, role: limitedRoles[caller.role] ?? caller.role } : caller

const grantOf = Effect.fnUntraced(
  function* ({ user, tenants = [], groups = [], features = [] }: KnownCaller, gate: Gate) {
    const members = yield* Effect.forEach(groups, Groups.members)
    return {
      user,
      tenants: new Set([...tenants, ...members.flat()]),
      groups,
      features: user === undefined ? features : yield* heldBy(user, gate.features),
    } satisfies Grant
  },
  Effect.catchTag("LookupFailed", ({ message }) => Effect.fail(new Unavailable({ message }))),
)

/** For an answer that lasts: checks the request's credential again, and gives what limits its holder now. */
export const Readmit = Context.Reference<
  Effect.Effect<{ readonly grant: Grant | undefined }, Unauthorized | Forbidden | Unavailable | SqlError>
>("cronqueue/Readmit", { defaultValue: () => Effect.succeed({ grant: undefined }) })

/** Says who is calling and what limits her, or why she may not call this endpoint. */
export const admit = Effect.fnUntraced(function* (gate: Gate, request: Request, endpoint: Endpoint) {
  const { access } = gate
  const audience = audienceOf(endpoint)
  if (audience === "public") return { caller: anonymous, grant: yield* grantOf(anonymous, gate) }
  const caller = withLimitedRole(yield* identify(gate, request, endpoint))
  if (caller.role === "admin" || caller.role === audience) return { caller, grant: undefined }
  if (caller.role === "operator" || caller.role === "viewer") {
    const grant = yield* grantOf(caller, gate)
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
    message:
      "This route needs a session or a valid token. Sign in, or send a bearer token: " +
      "CRONQUEUE_ADMIN_TOKEN, CRONQUEUE_READ_TOKEN, or one from `cronqueue users token`.",
    localized: { en: "Sign in to go on.", hu: "A folytatáshoz lépjen be." },
  })
})
