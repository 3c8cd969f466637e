import { Effect } from "effect"
import type { JobDefinition } from "../domain/job-definition.ts"
import type { FinalOutcome, Outcome, RunDetails } from "../domain/outcome.ts"
import { Cronqueue } from "../services/cronqueue.ts"
import { shownState } from "../services/operations/job-rows.ts"

/** Any job type, for reading back its payloads with their type. */
export interface TypeOfJob<Payload> extends JobDefinition {
  readonly request: (payload: Payload) => unknown
}

interface JobRecord<Payload> {
  readonly id: number
  readonly type: string
  readonly tenant: string | null
  readonly payload: Payload
  readonly batchId: number | null
  readonly parentId: number | null
  readonly scheduleId: number | null
  /** The slot, for a schedule's job. */
  readonly scheduledFor: Date | null
}

/** A run that has ended, with its error, result, summary and log. */
export interface TestRun<Payload = unknown> extends JobRecord<Payload>, RunDetails {
  readonly attempt: number
  readonly outcome: Outcome
  readonly startedAt: Date
  readonly finishedAt: Date
}

/** A job, finished or not. */
export interface TestJob<Payload = unknown> extends JobRecord<Payload> {
  readonly state: "blocked" | "scheduled" | "ready" | "running" | FinalOutcome
  readonly attempts: number
  readonly key: string | null
  readonly runAt: Date
}

const common = `id::float8 as id, type, nullif(tenant, '') as tenant, batch_id::float8 as "batchId",
  parent_id::float8 as "parentId", schedule_id::float8 as "scheduleId",
  (meta -> 'slot' ->> 'scheduledFor')::timestamptz as "scheduledFor"`

/** A payload that does not fit the Schema stays as it was stored. */
const decoded = <Row extends { readonly payload: unknown }>(
  rows: ReadonlyArray<Row>,
  type: JobDefinition | undefined,
) =>
  Effect.forEach(rows, (row) =>
    (type?.payloadCodec?.decode(row.payload) ?? Effect.succeed(row.payload)).pipe(
      Effect.match({ onFailure: () => row, onSuccess: (payload): Row => ({ ...row, payload }) }),
    ),
  )

/** The runs that have ended, of one type or of all, in the order in which they started. */
export const runs = <Payload = unknown>(
  type?: TypeOfJob<Payload>,
): Effect.Effect<ReadonlyArray<TestRun<Payload>>, never, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    const rows = yield* sql<TestRun<Payload> & { details: RunDetails | null }>`
      select ${sql.literal(common)}, attempts as attempt, outcome, started_at as "startedAt", finished_at as "finishedAt", details,
        cronqueue.payload_of(id, coalesce(payload,
          (select payload from cronqueue.history later where later.id = h.id and later.run > h.run and payload is not null
            order by run limit 1),
          (select payload from cronqueue.job where id = h.id))) as payload
      from cronqueue.history h where started_at is not null and type = coalesce(${type?.name ?? null}, type)
      order by started_at, h.id, run`
    return yield* decoded(
      rows.map(({ details, ...row }) => ({ ...row, ...details })),
      type,
    )
  }).pipe(Effect.orDie)

/** Every job that was enqueued, of one type or of all, oldest first, as it is now. */
export const enqueued = <Payload = unknown>(
  type?: TypeOfJob<Payload>,
): Effect.Effect<ReadonlyArray<TestJob<Payload>>, never, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    const columns = sql.literal(
      `${common}, cronqueue.payload_of(id, payload) as payload, attempts, unique_key as key, run_at as "runAt"`,
    )
    const rows = yield* sql<TestJob<Payload>>`
      select * from (
        select ${columns}, ${sql.literal(shownState)} as state from cronqueue.job
        union all
        select ${columns}, outcome from cronqueue.history h
        where not exists (select from cronqueue.job where id = h.id)
          and not exists (select from cronqueue.history later where later.id = h.id and later.run > h.run)) jobs
      where type = coalesce(${type?.name ?? null}, type) order by id`
    return yield* decoded(rows, type)
  }).pipe(Effect.orDie)
