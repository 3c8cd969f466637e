import { Effect, Redacted } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { type Cronqueue, transaction } from "../../../services/cronqueue.ts"
import { CurrentGrant } from "../../../services/grant.ts"
import { pageByName } from "../../../services/operations/views/page.ts"
import { createToken, revokeToken, tokens } from "../../../services/people/credentials.ts"
import * as Entitlements from "../../../services/people/entitlements.ts"
import { type InvalidUser, UserNotFound } from "../../../services/people/errors.ts"
import { createLink } from "../../../services/people/sign-in.ts"
import * as Users from "../../../services/people/users.ts"
import { Conflict, NotFound } from "../api/errors.ts"
import { featuresAskedBy } from "../api/scope.ts"
import { UsersApi } from "../api/users.ts"
import { CurrentCaller } from "../endpoint/access.ts"
import { audit } from "../endpoint/audit.ts"
import { asInvalid, asNotFound, implement } from "../endpoint/implement.ts"
import { Mount } from "../endpoint/mount.ts"

const changing = <A>(
  change: Effect.Effect<A, InvalidUser | UserNotFound | Conflict | NotFound | SqlError, Cronqueue>,
) => Effect.catchTags(transaction(change), { InvalidUser: asInvalid, UserNotFound: asNotFound })

/** This keeps an administrator who can sign in, however the others are changed. */
const requireSomeoneElse = Effect.fnUntraced(function* (name: string) {
  if ((yield* CurrentCaller).user !== name) return
  const en = "You cannot remove yourself or lower your own role. Ask another administrator."
  const hu = "Saját magát nem törölheti, és a saját szerepkörét sem szűkítheti. Kérjen meg egy másik adminisztrátort."
  yield* new Conflict({ message: en, localized: { en, hu } })
})

/** To anyone but an administrator, other users do not exist. */
const requireOwn = Effect.fnUntraced(function* (name: string) {
  const grant = yield* CurrentGrant
  if (grant !== undefined && grant.user !== name) yield* asNotFound(new UserNotFound({ user: name }))
})

export const usersApi = implement(UsersApi, {
  list: ({ query }) => Effect.map(Users.list, (all) => pageByName(all, query, ({ name }) => name)),
  get: ({ params: { name } }) =>
    Effect.andThen(requireOwn(name), Effect.catchTag(Users.get(name), "UserNotFound", asNotFound)),
  add: ({ payload: { name, ...rights } }) =>
    Effect.gen(function* () {
      const user = yield* Users.add(name, rights)
      yield* audit("user.add", name, rights)
      return { ...user, link: Redacted.value(yield* createLink(name)) }
    }).pipe(changing),
  set: ({ params: { name }, payload }) =>
    Effect.gen(function* () {
      if ((payload.role ?? "admin") !== "admin") yield* requireSomeoneElse(name)
      return yield* Effect.tap(Users.set(name, payload), audit("user.set", name, payload))
    }).pipe(changing),
  remove: ({ params: { name } }) =>
    requireSomeoneElse(name).pipe(
      Effect.andThen(Users.remove(name)),
      Effect.andThen(audit("user.remove", name)),
      changing,
    ),
  link: ({ params: { name } }) =>
    createLink(name).pipe(
      Effect.tap(audit("user.link", name)),
      Effect.map((link) => ({ link: Redacted.value(link) })),
      changing,
    ),
  features: Effect.fnUntraced(function* () {
    const granted = (yield* Entitlements.list).map(({ feature }) => feature)
    return [...new Set([...featuresAskedBy((yield* Mount).endpoints), ...granted])].toSorted()
  }),
  tokens: ({ params: { name } }) =>
    Effect.andThen(requireOwn(name), Effect.catchTag(tokens(name), "UserNotFound", asNotFound)),
  createToken: ({ params: { name }, payload }) =>
    Effect.gen(function* () {
      yield* requireOwn(name)
      const { id, token } = yield* createToken(name, payload)
      yield* audit("token.create", name, { id, ...payload })
      return { id, token: Redacted.value(token) }
    }).pipe(changing),
  revokeToken: ({ params: { name, id } }) =>
    Effect.gen(function* () {
      yield* requireOwn(name)
      yield* (yield* revokeToken(name, id))
        ? audit("token.revoke", name, { id })
        : new NotFound({ message: `User "${name}" has no token ${id}.` })
    }).pipe(changing),
})
