import { Effect } from "effect"
import { Cronqueue, type EngineParts } from "../../../services/cronqueue.ts"
import { anyExist } from "../../../services/people/users.ts"

/** Whether there is a user, which closes a server that has no token. Any process may add the first, so each request asks. */
export const makeUsersExist = Effect.fnUntraced(function* (engine: EngineParts, isNeeded: boolean) {
  let lastAnswer = true
  const now = anyExist.pipe(
    Effect.map((answer) => (lastAnswer = answer)),
    Effect.provideService(Cronqueue, engine),
  )
  const lastKnown = Effect.orElseSucceed(Effect.timeout(now, "2 seconds"), () => lastAnswer)
  if (isNeeded) yield* lastKnown
  return {
    now,
    /** For what has to answer while the database does not. */
    lastKnown,
  }
})

export type UsersExist = Effect.Success<ReturnType<typeof makeUsersExist>>
