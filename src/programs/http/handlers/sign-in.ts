import { Effect } from "effect"
import { recordAudit } from "../../../services/operations/audit.ts"
import { withdraw } from "../../../services/people/credentials.ts"
import type { TooManyGuesses } from "../../../services/people/errors.ts"
import { changePassword, ownerOfLink, redeemLink, signIn } from "../../../services/people/sign-in.ts"
import { anyExist } from "../../../services/people/users.ts"
import { Conflict, TooManyRequests, Unauthorized } from "../api/errors.ts"
import { SignInApi } from "../api/sign-in.ts"
import { CurrentCaller } from "../endpoint/access.ts"
import { asInvalid, asNotFound, implement } from "../endpoint/implement.ts"
import { Mount } from "../endpoint/mount.ts"
import { sessionCookie } from "../endpoint/origin.ts"
import { answerWithSession } from "../endpoint/session-cookie.ts"

const asTooMany = ({ message, localized }: TooManyGuesses) => Effect.fail(new TooManyRequests({ message, localized }))

const auditPassword = ({ name }: { readonly name: string }) =>
  recordAudit({ actor: name, action: "user.password", target: name })

export const signInApi = implement(SignInApi, {
  ways: Effect.fnUntraced(function* () {
    const { access } = yield* Mount
    return {
      // A shared token works without the database, so its form has to show without it too.
      password: yield* Effect.orElseSucceed(Effect.timeout(anyExist, "2 seconds"), () => !access.authenticate),
      token: (access.adminToken ?? access.readToken) !== undefined,
      host: access.authenticate !== undefined,
    }
  }),
  start: ({ payload: { name, password } }) =>
    signIn(name, password).pipe(
      Effect.flatMap(({ session }) => answerWithSession(session)),
      Effect.catchTag("TooManyGuesses", asTooMany),
      Effect.catchTag(["NotAccepted", "UserNotFound"], ({ message, localized }) =>
        Effect.fail(new Unauthorized({ message, localized })),
      ),
    ),
  end: ({ request }) =>
    Effect.andThen(withdraw("session", request.cookies[sessionCookie] ?? ""), answerWithSession(undefined)),
  changePassword: Effect.fnUntraced(function* ({ payload }) {
    const { user } = yield* CurrentCaller
    if (user === undefined) return yield* new Conflict({ message: "Only a user has a password. Sign in as one." })
    return yield* changePassword(user, payload).pipe(
      Effect.tap(auditPassword),
      Effect.flatMap(({ session }) => answerWithSession(session)),
      Effect.catchTag("TooManyGuesses", asTooMany),
      Effect.catchTag(["NotAccepted", "InvalidUser", "UserNotFound"], asInvalid),
    )
  }),
  checkLink: ({ payload }) =>
    ownerOfLink(payload.secret).pipe(
      Effect.map((name) => ({ name })),
      Effect.catchTag("NotAccepted", asNotFound),
    ),
  redeemLink: ({ payload }) =>
    redeemLink(payload.secret, payload.password).pipe(
      Effect.tap(auditPassword),
      Effect.flatMap(({ session }) => answerWithSession(session)),
      Effect.catchTag(["NotAccepted", "UserNotFound"], asNotFound),
      Effect.catchTag("InvalidUser", asInvalid),
    ),
})
