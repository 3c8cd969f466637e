import { Data, Effect } from "effect"
import { messageOfCause } from "../../domain/failure.ts"

/** The service that knows entitlements, recipients or groups did not answer. */
export class LookupFailed extends Data.TaggedError("LookupFailed")<{
  readonly what: string
  readonly problem: string
}> {
  override get message() {
    return `Could not look up ${this.what}: ${this.problem}`
  }
}

/** A host's service may fail in any way, or hang. */
export const lookUp = <A, R>(what: string, effect: Effect.Effect<A, unknown, R>): Effect.Effect<A, LookupFailed, R> =>
  Effect.catchCause(Effect.timeout(effect, "30 seconds"), (cause) =>
    Effect.fail(new LookupFailed({ what, problem: messageOfCause(cause) })),
  )
