import { createHash, randomBytes } from "node:crypto"
import { Duration, Effect, Redacted } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../cronqueue.ts"
import { interval } from "../database/values.ts"
import { UserNotFound } from "./errors.ts"
import { get, type Role } from "./users.ts"

type Kind = "session" | "token" | "link"

export const lifetimes = { session: Duration.days(14), link: Duration.days(7) }

/** Tells a personal token from a shared one without asking the database, and lets a scanner find one that has leaked. */
const prefixes = { session: "cqs_", token: "cqt_", link: "cql_" }

export const looksLikePersonalToken = (text: string) => text.startsWith(prefixes.token)

/** A secret has 256 random bits, so a quick hash is enough. */
const digestOf = (text: string) => createHash("sha256").update(text).digest("hex")

/** Makes a secret for a user. It cannot be read again. */
export const issue = Effect.fnUntraced(function* (kind: Kind, user: string, label: string | null = null) {
  const { sql } = yield* Cronqueue
  const secret = prefixes[kind] + randomBytes(32).toString("base64url")
  const expiresAt = kind === "token" ? sql`null` : sql`cronqueue.now() + ${interval(lifetimes[kind])}`
  const [row] = yield* sql<{ id: number }>`
    with lapsed as (delete from cronqueue.credential where user_id = ${user} and expires_at <= cronqueue.now())
    insert into cronqueue.credential (digest, kind, user_id, label, expires_at)
    select ${digestOf(secret)}, ${kind}, id, ${label}, ${expiresAt} from cronqueue.recipient
    where id = ${user} and role is not null
    returning id::float8 as id`
  return row === undefined ? yield* new UserNotFound({ user }) : { id: row.id, secret: Redacted.make(secret) }
})

interface Holder {
  readonly name: string
  readonly role: Role
  readonly tenants: ReadonlyArray<string>
  readonly groups: ReadonlyArray<string>
}

/** The user whose secret this is, with her rights as they are now. */
export const holderOf = Effect.fnUntraced(function* (kind: Kind, secret: string) {
  const { sql } = yield* Cronqueue
  const [holder] = yield* sql<Holder>`
    select r.id as name, role,
      to_jsonb(array(select tenant from cronqueue.recipient_tenant where recipient_id = r.id)) as tenants,
      to_jsonb(array(select group_name from cronqueue.recipient_group where recipient_id = r.id)) as groups
    from cronqueue.credential c join cronqueue.recipient r on r.id = c.user_id
    where digest = ${digestOf(secret)} and kind = ${kind} and (expires_at is null or expires_at > cronqueue.now())`
  return holder
})

/** Ends one secret, and says whether it was still there. */
export const withdraw = Effect.fnUntraced(function* (kind: Kind, secret: string) {
  const { sql } = yield* Cronqueue
  const gone = yield* sql`
    delete from cronqueue.credential where digest = ${digestOf(secret)} and kind = ${kind} returning 1`
  return gone.length > 0
})

/** A user's bearer token, without its secret. */
export interface PersonalToken {
  readonly id: number
  readonly label: string | null
  readonly createdAt: Date
}

/** Makes a bearer token that has whatever rights the user has when it is used. It lasts until it is revoked. */
export const createToken = (
  name: string,
  { label }: { readonly label?: string | undefined } = {},
): Effect.Effect<{ readonly id: number; readonly token: Redacted.Redacted }, UserNotFound | SqlError, Cronqueue> =>
  Effect.map(issue("token", name, label), ({ id, secret }) => ({ id, token: secret }))

/** A user's tokens, oldest first. */
export const tokens = Effect.fnUntraced(function* (
  name: string,
): Effect.fn.Return<ReadonlyArray<PersonalToken>, UserNotFound | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  yield* get(name)
  return yield* sql<PersonalToken>`
    select id::float8 as id, label, created_at as "createdAt" from cronqueue.credential c
    where user_id = ${name} and kind = 'token' order by c.id`
})

/** Ends a user's token, and says whether there was one. */
export const revokeToken = (name: string, id: number): Effect.Effect<boolean, SqlError, Cronqueue> =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql`delete from cronqueue.credential where user_id = ${name} and kind = 'token' and id = ${id}::bigint returning 1`,
      (rows) => rows.length > 0,
    ),
  )
