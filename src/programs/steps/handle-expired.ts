import { Duration, Effect } from "effect"
import { Cronqueue } from "../../services/cronqueue.ts"
import { expireJobs } from "../../services/queue/finish/expire.ts"
import { startWaitingSlots } from "../../services/schedules/freed.ts"
import { replaceableStep } from "./replaceable-step.ts"
import type { EngineStep } from "./step.ts"

const BITE = 1000

/** Moves to history, as `expired`, the jobs whose day ended before they started. No worker claims them meanwhile. */
export const HandleExpired = replaceableStep(
  "HandleExpired",
  Effect.fnUntraced(function* () {
    for (let more = true; more;) {
      const { jobs: expired, freedSchedules } = yield* expireJobs(BITE)
      yield* startWaitingSlots(freedSchedules)
      for (const { id, type } of expired) yield* Effect.logInfo(`Job ${id} (${type}) expired before it started`)
      more = expired.length === BITE
    }
  }),
)

export const handleExpired: EngineStep = {
  name: "handleExpired",
  wakeOn: ["Poll", "JobsExpired"],
  run: Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    yield* HandleExpired.run()
    const [next] = yield* sql<{ inMs: number }>`
      select extract(epoch from expires_at - cronqueue.now())::float8 * 1000 as "inMs" from cronqueue.job
      where expires_at > cronqueue.now() and state <> 'running' order by expires_at limit 1`
    return next && Duration.millis(Math.ceil(next.inMs))
  }),
}
