import { Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { JobNotFound } from "../../domain/errors.ts"
import { Cronqueue } from "../cronqueue.ts"

/**
 * A key by which another system can tell a repeat of an unfinished job from new work: `Jobs.idempotencyKey(run.id)`.
 *
 * It is the same on every attempt and after a retry, and no other job ever has it. A job's id does not promise that:
 * ids repeat in another installation, and after a backup is restored. A job that `replace` renews gets a new key.
 */
export const idempotencyKey = Effect.fnUntraced(function* (
  id: number,
): Effect.fn.Return<string, JobNotFound | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  // The time of the first migration tells installations apart, and travels with a backup. The payload and the last
  // success tell apart the rounds of a job with a unique key, since `replace` runs it again under the same id.
  const [row] = yield* sql<{ digest: string }>`
    select left(encode(sha256(convert_to(concat_ws('/',
      (select extract(epoch from applied_at) from cronqueue.migration where version = 1),
      extract(epoch from created_at),
      case when unique_key is not null then concat_ws('/', cronqueue.payload_of(id, payload),
        (select max(run) from cronqueue.history h where h.id = job.id and outcome = 'succeeded')) end
    ), 'UTF8')), 'hex'), 24) as digest
    from cronqueue.job where id = ${id}::bigint`
  return row === undefined ? yield* new JobNotFound({ id }) : `job_${id}_${row.digest}`
})
