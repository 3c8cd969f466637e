import { Effect, type Layer } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { replaceable } from "../replaceable.ts"
import { lookUp, type LookupFailed } from "./lookup.ts"

const inTable = (user: string) =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql<{ feature: string }>`select feature from cronqueue.entitlement
        where user_id = ${user} and (until is null or until > cronqueue.now())`,
      (rows) => rows.map(({ feature }) => feature),
    ),
  )

const fromTable = (user: string, feature: string): Effect.Effect<boolean, unknown, Cronqueue> =>
  Effect.map(inTable(user), (features) => features.includes(feature))

const service = replaceable("Entitlements", fromTable)

/** Replaces the table with the host's own check. Its failure is a transient error of the job. */
export const layer = <E, R>(
  isEntitled: (user: string, feature: string) => Effect.Effect<boolean, E, R>,
): Layer.Layer<never, never, R> => service.layer<R>((bind) => (user, feature) => bind(isEntitled(user, feature)))

/** Whether a user is entitled to a feature now. */
export const check = (user: string, feature: string): Effect.Effect<boolean, LookupFailed, Cronqueue> =>
  lookUp(
    `the entitlement to "${feature}"`,
    Effect.flatMap(service.current, (isEntitled) => isEntitled(user, feature)),
  )

/** A user's features now. A host's own check cannot list them, so it is asked about each of `wanted`. */
export const heldBy = Effect.fnUntraced(function* (user: string, wanted: ReadonlyArray<string>) {
  if ((yield* service.current) === fromTable) return yield* inTable(user)
  return yield* Effect.filter(wanted, (feature) => check(user, feature))
})
