import { Effect } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { nameProblem } from "../../domain/job-request.ts"
import { Cronqueue, transaction } from "../cronqueue.ts"
import { type InvalidUser, invalidUser, UserNotFound } from "./errors.ts"
import * as Recipients from "./recipients.ts"
import { requireTenants } from "./require-tenants.ts"

export const roles = ["admin", "operator", "viewer"] as const

/** An `admin` may do everything. An `operator` works on her tenants, and a `viewer` reads them. */
export type Role = (typeof roles)[number]

/** Someone who can sign in. Her name is also her id as a recipient, and in entitlements. */
export interface User {
  readonly name: string
  readonly role: Role
  readonly email: string | null
  /** The language of her mail. */
  readonly locale: string
  readonly tenants: ReadonlyArray<string>
  /** She has whichever tenants are in these at the time. */
  readonly groups: ReadonlyArray<string>
  /** Her entitlements that have not lapsed. */
  readonly features: ReadonlyArray<string>
  readonly hasPassword: boolean
}

/** What to set. A field that is left out stays as it is, and a list that is given replaces the old one. */
export interface UserChanges {
  readonly role?: Role | undefined
  readonly email?: string | null | undefined
  readonly locale?: string | undefined
  readonly tenants?: ReadonlyArray<string> | undefined
  readonly groups?: ReadonlyArray<string> | undefined
  readonly features?: ReadonlyArray<string> | undefined
}

const select = (where: Statement.Fragment) =>
  Cronqueue.use(
    ({ sql }) => sql<User>`
      select id as name, role, email, locale, password_hash is not null as "hasPassword",
        array(select tenant from cronqueue.recipient_tenant where recipient_id = id order by 1) as tenants,
        array(select group_name from cronqueue.recipient_group where recipient_id = id order by 1) as groups,
        array(select feature from cronqueue.entitlement
          where user_id = id and (until is null or until > cronqueue.now()) order by 1) as features
      from cronqueue.recipient where role is not null and ${where} order by id`,
  )

/** Every user, by name. */
export const list: Effect.Effect<ReadonlyArray<User>, SqlError, Cronqueue> = Cronqueue.use(({ sql }) =>
  select(sql`true`),
)

/** One user. */
export const get = Effect.fnUntraced(function* (
  name: string,
): Effect.fn.Return<User, UserNotFound | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const [user] = nameProblem(name) ? [] : yield* select(sql`id = ${name}`)
  return user ?? (yield* new UserNotFound({ user: name }))
})

export const anyExist = Cronqueue.use(({ sql }) =>
  Effect.map(sql`select 1 from cronqueue.recipient where role is not null limit 1`, (rows) => rows.length > 0),
)

/** A feature that she has already keeps the time at which it lapses. */
const setFeatures = Effect.fnUntraced(function* (name: string, features: ReadonlyArray<string>) {
  const { sql } = yield* Cronqueue
  yield* sql`
    delete from cronqueue.entitlement
    where user_id = ${name} and feature <> all(${features}::text[]) and (until is null or until > cronqueue.now())`
  yield* sql`
    insert into cronqueue.entitlement as old (user_id, feature) select distinct ${name}::text, unnest(${features}::text[])
    on conflict (user_id, feature) do update set until = null where old.until <= cronqueue.now()`
})

const save = Effect.fnUntraced(function* (name: string, changes: UserChanges) {
  const { sql } = yield* Cronqueue
  const { role, features, ...recipient } = changes
  yield* requireTenants(recipient.tenants ?? [])
  yield* Recipients.save({ ...recipient, id: name })
  if (role !== undefined) {
    yield* sql`
      update cronqueue.recipient set role = ${role}, administrator = ${role === "admin"}
      where id = ${name} and role is distinct from ${role}`
  }
  if (features !== undefined) yield* setFeatures(name, features)
  return yield* Effect.catchTag(get(name), "UserNotFound", Effect.die)
})

const isPlainName = (name: string) =>
  !nameProblem(name) && name === name.trim().normalize() && !/\p{C}/u.test(name) && /[\p{L}\p{N}]/u.test(name)

/**
 * Adds a user, who has no password yet. A recipient with this id becomes that user, and keeps her tenants and inbox.
 * From the first user on, the server refuses a caller who has no credential.
 */
export const add = (
  name: string,
  user: UserChanges & { readonly role: Role },
): Effect.Effect<User, InvalidUser | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    if (!isPlainName(name)) {
      return yield* invalidUser(
        "A user's name has up to 200 characters, with a letter or a digit, nothing invisible, and no space at either end.",
        "A felhasználónév legfeljebb 200 karakter; legyen benne betű vagy szám, de ne legyen benne láthatatlan jel, és ne legyen szóköz az elején vagy a végén.",
      )
    }
    // Two callers that add the same name at once take turns.
    yield* sql`select pg_advisory_xact_lock(hashtext('cronqueue.user'), hashtext(lower(${name}::text)))::text`
    const [namesake] = yield* select(sql`lower(id) = lower(${name})`)
    if (namesake === undefined) return yield* save(name, user)
    return yield* invalidUser(
      `There is already a user "${namesake.name}". Change that one, or choose another name.`,
      `Már van „${namesake.name}” nevű felhasználó. Módosítsa őt, vagy válasszon másik nevet.`,
    )
  }).pipe(transaction)

/** Changes a user. Her next request has the new rights. */
export const set = (
  name: string,
  changes: UserChanges,
): Effect.Effect<User, UserNotFound | InvalidUser | SqlError, Cronqueue> =>
  transaction(Effect.andThen(get(name), save(name, changes)))

/** Removes a user with her sessions, tokens, entitlements and inbox, so that a later namesake gets none of them. */
export const remove = (name: string): Effect.Effect<void, UserNotFound | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    yield* get(name)
    yield* Recipients.remove(name)
    yield* sql`delete from cronqueue.entitlement where user_id = ${name}`
    yield* sql`delete from cronqueue.inbox where recipient_id = ${name}`
  }).pipe(transaction)
