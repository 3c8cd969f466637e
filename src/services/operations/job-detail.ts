import { Effect } from "effect"
import { JobNotFound } from "../../domain/errors.ts"
import { Cronqueue } from "../cronqueue.ts"
import { JsonReader, withParsed } from "../database/json-reader.ts"
import * as Rights from "../rights.ts"
import { jobsWithIds } from "./job-list.ts"
import { summaryColumns } from "./job-rows.ts"
import type { JobDetail, JobRun } from "./views/jobs.ts"

const runsShown = 100

/** A job with its runs, logs and result. */
export const getJob = Effect.fnUntraced(function* (id: number) {
  const { sql } = yield* Cronqueue
  if (!Number.isSafeInteger(id)) return yield* new JobNotFound({ id })
  const [job] = yield* sql<Omit<JobDetail, "runs">>`
    select ${summaryColumns(sql)}, meta->>'user' as "user", meta->>'feature' as feature,
      meta->>'sequence' as sequence,
      to_jsonb(array(select parent_id from cronqueue.dependency where job_id = job.id order by place)) as after,
      (ending->'result')::text as result, ending->'resultCut' is not null as "resultCut",
      (ending->>'found')::float8 as found, ending->>'reason' as reason,
      cronqueue.localized_reason(ending) as "localizedReason",
      checkpoint, coalesce(cancel_requested, false) as "cancelRequested", worker_id as "workerId",
      live->'progress' as progress, coalesce(live->'logs', '[]') as logs
    from ${jobsWithIds(sql, [id])}
      cross join lateral (select case when finished_at is not null then details end as ending) ended
      left join lateral (
        select checkpoint, cancel_requested, case when state = 'running' then worker_id end as worker_id,
          case when state = 'running' then live end as live
        from cronqueue.job unfinished where unfinished.id = job.id
      ) unfinished on true
    where ${yield* Rights.filter("job.tenant")}`
  if (job === undefined) return yield* new JobNotFound({ id })
  const runs = yield* sql<JobRun>`
    select run, attempts as attempt, outcome, run_at as "runAt", started_at as "startedAt", finished_at as "finishedAt",
      worker_id as "workerId", details->'error' as error, details->>'reason' as reason,
      cronqueue.localized_reason(details) as "localizedReason", coalesce(details->'logs', '[]') as logs
    from cronqueue.history where id = ${id}::bigint order by run desc limit ${runsShown}`
  const detail: JobDetail = { ...withParsed(job, yield* JsonReader, "payload", "result"), runs: runs.toReversed() }
  return detail
})
