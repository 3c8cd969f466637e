import { Effect } from "effect"
import { storeLiveStates } from "../../services/queue/lease/running.ts"
import { Watched } from "../worker/watched.ts"
import { statementTimeout, type Worker } from "../worker/worker.ts"

/** Shows the progress and logs of jobs that run for more than a second. */
export const reporter = ({ runs }: Worker) =>
  Effect.gen(function* () {
    yield* Watched.until([runs], () => runs.hasUnshown)
    yield* Effect.sleep("1 second")
    const states = runs.takeUnshown()
    if (states.length > 0) yield* Effect.timeout(storeLiveStates(states), statementTimeout)
  }).pipe(Effect.forever)
