import { Clock, Effect, Latch, Schedule } from "effect"
import type { LogLine } from "../shared/contract.ts"
import { type RunState, saveRun } from "../store/runs.ts"
import { makeLogger } from "../code/limits.ts"

const maxErrorLength = 16_384

/**
 * A run's log and status. They are stored as they change, so that a crash loses little of the
 * log, and once more when the scope closes. A run that was given no ending by then was interrupted.
 */
export const openJournal = Effect.fnUntraced(function* (id: number, print: (line: LogLine) => void) {
  const clock = yield* Clock.Clock
  const changed = yield* Latch.make()
  const logs: Array<LogLine & { readonly at: string }> = []
  let state: RunState = { status: "running" }

  const write = (line: LogLine) => {
    logs.push({ at: new Date(clock.currentTimeMillisUnsafe()).toISOString(), ...line })
    changed.openUnsafe()
    print(line)
  }
  const { logger, finish } = makeLogger(write)
  const end = (ending: RunState) => {
    if (state.status !== "running") return
    state = { ...ending, error: ending.error?.slice(0, maxErrorLength) }
    if (ending.error !== undefined) logger.error(ending.error)
    changed.openUnsafe()
  }

  const save = Effect.suspend(() => saveRun(id, { ...state, logs }))
  yield* Effect.addFinalizer(() => {
    end({ status: "failed", error: "Interrupted: the run was cancelled, or its instance shut down" })
    finish()
    return save.pipe(
      Effect.retry({ schedule: Schedule.spaced("1 second"), times: 5 }),
      Effect.catch((error) => Effect.logWarning(`The log of plugin run ${id} could not be stored: ${error.message}`)),
    )
  })
  yield* changed.await.pipe(
    Effect.andThen(changed.close),
    Effect.andThen(Effect.ignore(save)),
    Effect.andThen(Effect.sleep("1 second")),
    Effect.forever,
    Effect.forkScoped,
  )
  return { logger, end }
})
