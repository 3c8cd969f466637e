import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { interval, json, numbers } from "../database/values.ts"

/** What a worker says of itself, because the job table cannot show it: a running row looks the same either way. */
export interface WorkerTrouble {
  readonly workerId: number
  /** Some of the jobs that it owns and that no handler is working on. */
  readonly unattendedIds: ReadonlyArray<number>
  readonly unattendedSince: Date | null
  /** Why one of its actors last had to restart. */
  readonly error: string | null
}

/** The jobs that the database counts as this worker's. One that is to run alone may wait there for the others to end. */
export const listOwnedRuns = (workerId: number) =>
  Cronqueue.use(
    ({ sql }) => sql<{ id: number; run: number; type: string }>`
      select id::float8, run, type from cronqueue.job
      where state = 'running' and worker_id = ${workerId} and cronqueue.stage_after_rescues(rescues) <> 'alone'`,
  )

export const reportTrouble = (
  workerId: number,
  trouble: {
    readonly unattendedIds: ReadonlyArray<number>
    readonly forMs: number
    readonly error: string | undefined
  },
) =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(sql`
      insert into cronqueue.worker_trouble (worker_id, unattended_ids, unattended_since, error)
      values (${workerId}, ${numbers(trouble.unattendedIds)},
        case when ${trouble.unattendedIds.length > 0}::boolean then cronqueue.now() - ${interval(trouble.forMs)} end,
        ${json(trouble.error)} #>> '{}')
      on conflict (worker_id) do update
      set unattended_ids = excluded.unattended_ids, unattended_since = excluded.unattended_since, error = excluded.error`),
  )

/** Also takes along the reports of workers that are gone. */
export const withdrawTrouble = (workerId: number) =>
  Cronqueue.use(({ sql }) =>
    Effect.asVoid(sql`
      delete from cronqueue.worker_trouble where worker_id = ${workerId} or worker_id not in (select id from cronqueue.worker)`),
  )

/** The reports of the workers that have a lease, without the jobs that have moved on since. */
export const readTroubles = Cronqueue.use(
  ({ sql }) => sql<WorkerTrouble>`
    select t.worker_id as "workerId", unattended_since as "unattendedSince", error,
      to_jsonb(array(select id from cronqueue.job where id = any(t.unattended_ids) and worker_id = t.worker_id order by id)) as "unattendedIds"
    from cronqueue.worker_trouble t where worker_id in (select id from cronqueue.worker) order by worker_id`,
)
