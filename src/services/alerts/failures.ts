import { Array as Arr, Effect } from "effect"
import { fingerprint } from "../../domain/schedules/entry.ts"
import { Cronqueue } from "../cronqueue.ts"
import { plural, reason } from "../operations/views/reasons.ts"
import { type Sighting, withoutNumbers } from "./problems.ts"

// A job that fails for good is no problem of the engine's, so status leaves it out, but people want to hear of it.
// Failures are read from their notifications, so a type's `notify` option decides here too.

interface Failure {
  readonly at: Date
  readonly kind: string
  readonly tenant: string
  readonly title: string
  readonly message: string
  readonly type: string | null
  readonly jobId: number | null
}

/** What is left of an error without the parts that differ from job to job. */
const causeOf = ({ kind, type, tenant, title, message }: Failure) => {
  const whole = kind === "job.failed" ? message : title
  // A short name would also be found inside other words, so that one is left out only where it stands alone.
  const text = tenant.length > 4 ? whole.replaceAll(tenant, "") : whole
  const general = text
    .replaceAll(/"[^"]*"|'[^']*'/g, "")
    .replaceAll(/\S+/g, (word) => (/[@/]/.test(word) ? "" : word))
    .replaceAll(/[\p{L}\p{N}_-]+/gu, (word) => (word === tenant ? "" : word))
  return `failures ${fingerprint(JSON.stringify([kind, type, withoutNumbers(general)]))}`
}

const describe = (failures: Arr.NonEmptyReadonlyArray<Failure>) => {
  const [{ kind, type, jobId, title, message }] = failures
  const facts = { type, jobId, failures: failures.length }
  if (kind !== "job.failed") return reason("failures", `${title}: ${message}`, null, facts)
  // A job that is retried by hand can fail for good many times.
  const jobs = new Set(failures.map((failure) => failure.jobId ?? failure)).size
  const inAll = failures.length > jobs ? `, ${failures.length} times in all` : ""
  const summary = `${plural(jobs, "job")} of type "${type}" failed for good${inAll}: ${message}`
  return reason(
    "failures",
    summary,
    `See \`cronqueue jobs show ${jobId}\`. More failures with this cause make no new alert.`,
    facts,
  )
}

/** The errors of the last hour, one sighting for each cause. */
export const recentFailures = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  // The kinds that are left out repeat a job's failure or a problem in status. The last line of a failure names its job.
  const failures = yield* sql<Failure>`
    select created_at as at, kind, tenant, left(coalesce(title ->> 'en', kind), 500) as title,
      left(split_part(coalesce(message ->> 'en', ''), E'\\n', 1), 500) as message,
      case when kind = 'job.failed' then data ->> 'type' end as type,
      case when kind = 'job.failed' and jsonb_typeof(data -> 'jobId') = 'number' then (data ->> 'jobId')::float8 end as "jobId"
    from cronqueue.notification
    where created_at between cronqueue.now() - interval '1 hour' and cronqueue.now() and level in ('error', 'critical')
      and kind not in ('schedule.failing', 'breaker.opened', 'problem.found')
    order by created_at desc, id desc limit 2000`
  return Object.entries(Arr.groupBy(failures, causeOf)).map(([key, alike]): Sighting => ({
    key,
    finding: describe(alike),
    since: alike.at(-1)?.at,
    at: alike[0].at,
  }))
})

/** A cause is over when its type has succeeded since, and it has stayed away long enough not to be back at once. */
export const endFailures = Cronqueue.use(({ sql }) =>
  Effect.asVoid(sql`
    with untyped as (
      -- Nothing shows that such an error is over, so it is forgotten without a word, and told again if it comes back.
      delete from cronqueue.problem
      where finding ->> 'code' = 'failures' and finding #>> '{facts,type}' is null and seen_at < cronqueue.now() - interval '6 hours')
    update cronqueue.problem p set ended_at = cronqueue.now()
    where finding ->> 'code' = 'failures' and ended_at is null and seen_at < cronqueue.now() - interval '10 minutes'
      and exists (select from cronqueue.minute_total where minute > p.seen_at and type = p.finding #>> '{facts,type}' and succeeded > 0)`),
)
