import { Effect } from "effect"
import type { LogLine, Progress } from "../../../domain/outcome.ts"
import { Cronqueue } from "../../cronqueue.ts"
import { json, jsonText } from "../../database/values.ts"
import type { ClaimedJob } from "../claim/claimed-job.ts"

/** False when the run no longer owns its job. */
export const storeCheckpoint = (job: ClaimedJob, checkpoint: string) =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql`update cronqueue.job set checkpoint = ${jsonText(checkpoint)}
        where id = ${job.id} and worker_id = ${job.workerId} and run = ${job.run} returning 1`,
      (rows) => rows.length > 0,
    ),
  )

export interface LiveState {
  readonly job: Pick<ClaimedJob, "id" | "run">
  readonly progress: Progress | undefined
  readonly logs: ReadonlyArray<LogLine> | undefined
}

/**
 * Shows running jobs' progress and logs. A row that its handler's transaction has locked is passed over, and so is a job
 * that has been set aside, which keeps its outcome in the same column.
 */
export const storeLiveStates = (states: ReadonlyArray<LiveState>) =>
  Cronqueue.use(({ sql }) => {
    const rows = states.map(({ job, ...live }) => ({ id: job.id, run: job.run, live }))
    return Effect.asVoid(sql`
      update cronqueue.job j set live = given.live
      from jsonb_to_recordset(${json(rows)}) given(id bigint, run int, live jsonb),
        lateral (select id from cronqueue.job where id = given.id and run = given.run and state = 'running'
          for update skip locked) owned
      where j.id = owned.id`)
  })
