import { Effect, Redacted } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue, transaction } from "../cronqueue.ts"
import { holderOf, issue, withdraw } from "./credentials.ts"
import { type InvalidUser, notAccepted, TooManyGuesses, UserNotFound } from "./errors.ts"
import { hashPassword, matchesHash } from "./passwords.ts"

/** After this many wrong passwords for a name, each one doubles the wait for the next. */
const freeGuesses = 5
const longestWaitSeconds = 900

/** More checks than this at once are refused, whatever their names, so that no line builds up for the slow hash. */
const mostAtOnce = 32
let underWay = 0

const unlessCrowded = <A, E, R>(check: Effect.Effect<A, E, R>) =>
  Effect.acquireUseRelease(
    Effect.sync(() => ++underWay),
    (place): Effect.Effect<A, E | TooManyGuesses, R> =>
      place > mostAtOnce ? Effect.fail(new TooManyGuesses({ waitSeconds: 5 })) : check,
    () => Effect.sync(() => underWay--),
  )

/** Every spelling that finds a user has to share her count, so the database folds the name here as it does there. */
const guessKey = (name: string) =>
  Cronqueue.useSync(({ sql }) => sql`encode(sha256(convert_to(lower(${name}::text), 'UTF8')), 'hex')`)

/** Counts a guess before it is checked, so that guesses which are sent together have to wait too. */
const takeGuess = Effect.fnUntraced(function* (name: string) {
  const { sql } = yield* Cronqueue
  const key = yield* guessKey(name)
  yield* sql`delete from cronqueue.password_guess where next_at < cronqueue.now() - interval '1 day'`
  const taken = yield* sql`
    insert into cronqueue.password_guess as old values (${key}, 1, cronqueue.now())
    on conflict (name_digest) do update set guesses = old.guesses + 1,
      next_at = cronqueue.now() + interval '1 second' * case when old.guesses + 1 < ${freeGuesses}::int then 0
        else least(2 ^ least(old.guesses + 2 - ${freeGuesses}::int, 20), ${longestWaitSeconds}::int) end
    where old.guesses < ${freeGuesses}::int or old.next_at <= cronqueue.now()
    returning 1`
  if (taken.length > 0) return
  const [left] = yield* sql<{ seconds: number }>`
    select ceil(extract(epoch from next_at - cronqueue.now()))::int as seconds from cronqueue.password_guess
    where name_digest = ${key}`
  yield* new TooManyGuesses({ waitSeconds: Math.max(1, left?.seconds ?? 1) })
})

const forgetGuesses = Effect.fnUntraced(function* (name: string) {
  const { sql } = yield* Cronqueue
  yield* sql`delete from cronqueue.password_guess where name_digest = ${yield* guessKey(name)}`
})

/** The user with this name and password, if there is one. */
const findByPassword = Effect.fnUntraced(function* (typedName: string, password: Redacted.Redacted) {
  const { sql } = yield* Cronqueue
  const name = typedName.trim().normalize()
  yield* takeGuess(name)
  const [user] = yield* sql<{ name: string; hash: string | null }>`
    select id as name, password_hash as hash from cronqueue.recipient where role is not null and lower(id) = lower(${name})`
  if (!(yield* matchesHash(password, user?.hash ?? null))) return undefined
  yield* forgetGuesses(name)
  return user
}, unlessCrowded)

const startSession = (name: string) => Effect.map(issue("session", name), ({ secret }) => ({ name, session: secret }))

const wrongPair = () => notAccepted("The name or the password is wrong.", "Hibás a név vagy a jelszó.")

/** Starts a session. */
export const signIn = Effect.fnUntraced(function* (name: string, password: Redacted.Redacted) {
  const { sql } = yield* Cronqueue
  const user = yield* findByPassword(name, password)
  if (user === undefined) return yield* wrongPair()
  // The password may have been changed while it was being checked. That ends every session, so it must end this one too.
  return yield* sql`select from cronqueue.recipient where id = ${user.name} and password_hash = ${user.hash} for share`.pipe(
    Effect.filterOrFail((unchanged) => unchanged.length > 0, wrongPair),
    Effect.andThen(startSession(user.name)),
    transaction,
  )
})

const storeHash = Effect.fnUntraced(function* (name: string, hash: string) {
  const { sql } = yield* Cronqueue
  const changed = yield* sql`
    update cronqueue.recipient set password_hash = ${hash} where id = ${name} and role is not null returning 1`
  if (changed.length === 0) return yield* new UserNotFound({ user: name })
  yield* sql`delete from cronqueue.credential where user_id = ${name} and kind in ('session', 'link')`
  return yield* forgetGuesses(name)
})

/** Sets a user's password, and ends her sessions and her link. Her tokens stay. */
export const setPassword = (
  name: string,
  password: Redacted.Redacted,
): Effect.Effect<void, InvalidUser | UserNotFound | SqlError, Cronqueue> =>
  Effect.flatMap(hashPassword(name, password), (hash) => transaction(storeHash(name, hash)))

/** Sets the password of a user who knows her present one, and gives her a session in place of those that end. */
export const changePassword = Effect.fnUntraced(function* (
  name: string,
  { current, password }: { readonly current: Redacted.Redacted; readonly password: Redacted.Redacted },
) {
  if ((yield* findByPassword(name, current)) === undefined)
    return yield* notAccepted("The present password is wrong.", "Hibás a jelenlegi jelszó.")
  const hash = yield* hashPassword(name, password)
  return yield* transaction(Effect.andThen(storeHash(name, hash), startSession(name)))
})

/**
 * Makes a one-time link with which a user sets her password, in place of any earlier link. It lasts for a week.
 * Put it after the dashboard's address: `https://queue.example.com/` + link.
 */
export const createLink = Effect.fnUntraced(function* (
  name: string,
): Effect.fn.Return<Redacted.Redacted, UserNotFound | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const { secret } = yield* transaction(
    Effect.andThen(
      sql`delete from cronqueue.credential where user_id = ${name} and kind = 'link'`,
      issue("link", name),
    ),
  )
  // Browsers send no fragment, so the secret stays out of a proxy's log.
  return Redacted.make(`#/set-password/${Redacted.value(secret)}`)
})

const deadLink = () =>
  notAccepted(
    "This link has been used or has expired. Ask an administrator for a new one.",
    "Ezt a hivatkozást már felhasználták, vagy lejárt. Kérjen újat egy adminisztrátortól.",
  )

/** The name of the user whom a link is for. */
export const ownerOfLink = Effect.fnUntraced(function* (secret: Redacted.Redacted) {
  return (yield* holderOf("link", Redacted.value(secret)))?.name ?? (yield* deadLink())
})

/** Sets a password and starts a session. A password that is refused does not use the link up. */
export const redeemLink = Effect.fnUntraced(function* (secret: Redacted.Redacted, password: Redacted.Redacted) {
  const name = yield* ownerOfLink(secret)
  const hash = yield* hashPassword(name, password)
  return yield* withdraw("link", Redacted.value(secret)).pipe(
    Effect.filterOrFail((wasUnused) => wasUnused, deadLink),
    Effect.andThen(storeHash(name, hash)),
    Effect.andThen(startSession(name)),
    transaction,
  )
})
