import { Effect } from "effect"
import { type OfficeError, wordsOf } from "../shared/failure.ts"
import { officeSql } from "../shared/sql.ts"

// A company's state follows the latest thing that is known of it, whether that came from a scheduled sync, a manual
// one, a credentials test or an edit.

/** Remembers why NAV did not answer for a company, and in which job. */
export const noteFailure = (company: string, error: OfficeError, jobId: number | null) =>
  Effect.flatMap(officeSql, (sql) => {
    const failure = JSON.stringify({ tag: error._tag, text: wordsOf(error), jobId })
    return sql`
      update office.company set sync_error = ${error.message}, sync_failure = ${failure}::jsonb, sync_failed_at = cronqueue.now()
      where id = ${company}`
  })

/** Forgets a company's failure. Its downloads that were backing off have no more reason to wait. Says if it had one. */
export const clearFailure = (company: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`
      with recovered as (
        update office.company set sync_error = null, sync_failure = null, sync_failed_at = null, ready_at = cronqueue.now()
        where id = ${company} and sync_error is not null returning id),
      hurried as (
        update office.invoice set recover_at = cronqueue.now()
        where company_id in (table recovered) and downloaded_at is null and recover_at > cronqueue.now())
      table recovered`,
  ).pipe(Effect.map((recovered) => recovered.length > 0))
