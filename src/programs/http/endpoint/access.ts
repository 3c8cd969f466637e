import { Config, Context, Effect, Redacted } from "effect"
import type { HttpServerRequest } from "effect/http"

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

/** A caller, with how the server knows her. A host's `authenticate` cannot claim these fields. */
export interface KnownCaller extends Caller {
  /** Her name among the engine's users. */
  readonly user?: string | undefined
  /** She got in only by being on this machine. */
  readonly isLocal?: boolean
}

export const anonymous: KnownCaller = { name: "anonymous", role: "anonymous" }

/** The caller of the request that is being handled. */
export const CurrentCaller = Context.Reference<KnownCaller>("cronqueue/CurrentCaller", {
  defaultValue: () => anonymous,
})

export type Request = HttpServerRequest.HttpServerRequest
export type Secret = Redacted.Redacted<string> | undefined

/** Who gets in. With no token, no `authenticate` and no user, every caller on this machine does, and nobody else. */
export interface Access {
  /** Opens everything. */
  readonly adminToken?: Secret
  /** Opens what changes nothing. */
  readonly readToken?: Secret
  /** Opens `/cron/tick` and `/cron/status`. */
  readonly cronSecret?: Secret
  /** The host's own sign-in, asked where a request has no valid token or session. `undefined` turns the caller away. */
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

/** Whether being on this machine is enough for a caller, for as long as there is no user. */
export const isOpenWithoutUsers = (access: Access) => !access.adminToken && !access.readToken && !access.authenticate

/** The header in which a caller may say who it is, percent-encoded, for the audit log. It grants nothing. */
export const actorHeader = "cronqueue-actor"
