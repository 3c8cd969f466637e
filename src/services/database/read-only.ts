import { Context, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { isReadOnly } from "./pool/failures.ts"

/** True for a short command, such as `status`, which is needed most when the database takes no writes. */
export const MayOnlyRead = Context.Reference<boolean>("cronqueue/MayOnlyRead", { defaultValue: () => false })

/** Wraps what an engine tells other instances as it starts. One that may only read starts without it if it must. */
export const skipIfOnlyReading = <R>(publish: Effect.Effect<unknown, SqlError, R>): Effect.Effect<void, SqlError, R> =>
  Effect.catchIf(Effect.asVoid(publish), isReadOnly, (error) =>
    Effect.flatMap(MayOnlyRead, (mayOnlyRead) => (mayOnlyRead ? Effect.void : Effect.fail(error))),
  )
