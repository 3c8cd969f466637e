import { Effect, Stream } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { BatchNotFound, InvalidJob } from "../../domain/errors.ts"
import { type JobRequest, requestProblem } from "../../domain/job-request.ts"
import { byLocale } from "../../domain/text.ts"
import { callWithEvents, Cronqueue, transaction } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { insertJobs } from "../queue/enqueue/enqueue.ts"
import { prepareJobs } from "../queue/enqueue/prepare.ts"
import { retryJobs } from "../queue/finish/retry.ts"
import * as Rights from "../rights.ts"
import { type Batch, batchColumns, type BatchOptions } from "./batch.ts"

/** A batch with its counts as they are now. */
export const get = (id: number): Effect.Effect<Batch, BatchNotFound | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    const [batch] = yield* sql<Batch>`
      select ${batchColumns(sql)} from cronqueue.batch_now where id = ${id} and ${yield* Rights.filter("tenant")}`
    return batch ?? (yield* new BatchNotFound({ id }))
  })

/** Batches, newest first. `before` is an id, for paging. */
export const list = (
  filter: {
    readonly state?: Batch["state"] | undefined
    readonly before?: number | undefined
    readonly limit?: number | undefined
  } = {},
): Effect.Effect<ReadonlyArray<Batch>, SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    return yield* sql<Batch>`
      select ${batchColumns(sql)} from cronqueue.batch_now b
      where state = coalesce(${filter.state ?? null}, state) and id < ${filter.before ?? Number.MAX_SAFE_INTEGER}
        and ${yield* Rights.filter("tenant")}
      order by b.id desc limit ${filter.limit ?? 50}`
  })

const open = Effect.fnUntraced(function* ({ name, title, tenant, user, feature, notify, followUp }: BatchOptions) {
  const { sql, registry } = yield* Cronqueue
  const problem = requestProblem({ type: name, tenant, user, feature, notify })?.replace("its type", "its name")
  if (problem !== undefined) return yield* new InvalidJob({ type: name, problem })
  // By the time that the batch ends, those jobs might have been pruned, and the batch could then never finish.
  if (followUp?.after?.length) {
    return yield* new InvalidJob({
      type: followUp.type,
      problem: `a batch's follow-up runs after the batch, and takes no "after".`,
    })
  }
  const [prepared] = yield* prepareJobs(followUp === undefined ? [] : [{ ...followUp, batch: undefined }], registry, {})
  const stored = prepared && {
    ...prepared,
    definition: undefined,
    options: { ...prepared.options, priority: prepared.options?.priority ?? prepared.definition?.options.priority },
  }
  const rows = yield* sql<{ id: number }>`
    insert into cronqueue.batch (name, tenant, state, meta, follow_up)
    values (${name}, ${tenant ?? ""}, 'open', ${json({ user, feature, notify, title: title && byLocale(title) })}, ${json(stored)})
    returning id::float8 as id`
  return rows[0]!.id
})

const addItems = (batch: number, { tenant }: BatchOptions, items: ReadonlyArray<JobRequest>) =>
  insertJobs(items.map((item) => ({ ...item, batch, tenant: item.tenant === undefined ? tenant : item.tenant })))

/** Says that an open batch has all its items, so that it can finish. */
export const close = (id: number): Effect.Effect<Batch, BatchNotFound | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    if (!Number.isSafeInteger(id)) return yield* new BatchNotFound({ id })
    yield* sql`update cronqueue.batch set state = 'running' where id = ${id} and state = 'open'`
    yield* callWithEvents(sql`cronqueue.settle_batch_or_announce(${id}::bigint)::text`)
    return yield* get(id)
  }).pipe(transaction)

/** For a batch that was just made, whichever tenant it has. */
const known = <A, E, R>(effect: Effect.Effect<A, E | BatchNotFound, R>) =>
  Effect.catchIf(Rights.unlimited(effect), (error) => error instanceof BatchNotFound, Effect.die)

/** Creates a batch with its items in one transaction. With `open`, it takes more items until `close`. */
export const create = (
  options: BatchOptions & {
    readonly items?: ReadonlyArray<JobRequest> | undefined
    readonly open?: boolean | undefined
  },
): Effect.Effect<Batch, InvalidJob | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const id = yield* open(options)
    yield* addItems(id, options, options.items ?? [])
    return yield* known<Batch, SqlError, Cronqueue>(options.open ? get(id) : close(id))
  }).pipe(transaction)

/** Cancels the unfinished items. The batch ends as `cancelled` once the running ones have stopped. */
export const cancel = (id: number): Effect.Effect<Batch, BatchNotFound | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    if (!Number.isSafeInteger(id)) return yield* new BatchNotFound({ id })
    yield* callWithEvents(sql`cronqueue.cancel_batch(${id}::bigint)::text`)
    return yield* get(id)
  }).pipe(transaction)

/** Fills a batch from a Stream of any length while its first items already run. If the Stream fails, it is cancelled. */
export const fromStream = <E, R>(
  options: BatchOptions,
  items: Stream.Stream<JobRequest, E, R>,
): Effect.Effect<Batch, E | InvalidJob | SqlError, R | Cronqueue> =>
  Effect.flatMap(open(options), (id) =>
    Stream.runForEach(Stream.grouped(items, 1000), (some) => addItems(id, options, some)).pipe(
      Effect.onError(() => Effect.ignore(cancel(id))),
      Effect.andThen(known<Batch, SqlError, Cronqueue>(close(id))),
    ),
  )

/**
 * Runs the failed items again. A finished batch reopens, and finishes once more with a new summary.
 * One that was cancelled stays cancelled, and only its counts change.
 */
export const retry = (id: number): Effect.Effect<Batch, BatchNotFound | SqlError, Cronqueue> =>
  Effect.gen(function* () {
    const { sql } = yield* Cronqueue
    yield* retryJobs(sql`array(
      select id from cronqueue.history h
      where batch_id = ${id} and outcome = 'failed'
        and type not in (select name from cronqueue.job_type where not retry_by_hand)
        and not exists (select from cronqueue.history later where later.id = h.id and later.run > h.run offset 0))`)
    return yield* get(id)
  })
