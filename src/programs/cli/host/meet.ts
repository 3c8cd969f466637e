import { Effect, Predicate } from "effect"
import { userInfo } from "node:os"
import { type Holder, reachHolder } from "./holder.ts"
import { embeddedFolder } from "./settings.ts"

const patienceMillis = 60_000
const quietMillis = 5000

/** Who is at the command line, for the audit log. */
export const actor = Effect.try(() => `${userInfo().username} (command line)`).pipe(
  Effect.orElseSucceed(() => "command line"),
)

/**
 * Gets to the database: through the process that holds the embedded one, or else by `open`. While the folder is held
 * by a short command, or by a process in a role that `useHolder` turns down, it waits its turn.
 */
export const meet = Effect.fnUntraced(function* <A, E, R>(
  open: Effect.Effect<A, E, R>,
  useHolder: (role: Holder["role"]) => boolean = () => true,
) {
  const folder = embeddedFolder()
  const startedAt = Date.now()
  let said = false
  while (true) {
    const name = yield* actor
    // The first look keeps no connection, which a pass would wait for.
    const seen = folder === undefined ? undefined : yield* Effect.scoped(reachHolder(folder, name))
    const reached = folder !== undefined && seen && useHolder(seen.holder.role) && (yield* reachHolder(folder, name))
    if (reached) return { _tag: "Held", folder, ...reached } as const

    const waited = Date.now() - startedAt
    const opened = yield* Effect.result(open)
    if (opened._tag === "Success") return { _tag: "Opened", opened: opened.success } as const
    const mayWait =
      Predicate.isTagged(opened.failure, "DataFolderInUse") && (seen !== undefined || waited < patienceMillis)
    if (!mayWait) return yield* Effect.fail(opened.failure)
    if (waited > quietMillis && !said) {
      said = true
      yield* Effect.logInfo(`Waiting for another process to finish with ${folder}`)
    }
    yield* Effect.sleep("100 millis")
  }
})
