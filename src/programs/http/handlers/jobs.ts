import { Effect } from "effect"
import { HttpServerResponse } from "effect/http"
import type { SqlError } from "effect/sql/SqlError"
import { type Cronqueue, transaction } from "../../../services/cronqueue.ts"
import { readingExactly } from "../../../services/database/json-reader.ts"
import { countMatches } from "../../../services/operations/job-counts.ts"
import { getJob } from "../../../services/operations/job-detail.ts"
import { getGraph } from "../../../services/operations/job-graph.ts"
import { callersJobIds, listJobIds, listJobs } from "../../../services/operations/job-list.ts"
import { getSequence, resumeSequence } from "../../../services/operations/job-sequence.ts"
import { retryableByHand } from "../../../services/operations/job-types.ts"
import { plural } from "../../../services/operations/views/reasons.ts"
import type { JobDetail, JobFilter } from "../../../services/operations/views/jobs.ts"
import { whyJob } from "../../../services/operations/why.ts"
import { failedParentOf } from "../../../services/operations/why-blocked.ts"
import { cancelByKey, cancelJobs } from "../../../services/queue/finish/cancel.ts"
import * as Jobs from "../../../services/queue/jobs.ts"
import * as Rights from "../../../services/rights.ts"
import { Conflict, InvalidRequest, NotFound } from "../api/errors.ts"
import { type JobSelection, JobsApi } from "../api/jobs.ts"
import { audit } from "../endpoint/audit.ts"
import { asInvalid, asNotFound, implement } from "../endpoint/implement.ts"
import { readingVerbatim } from "../endpoint/verbatim-json.ts"
import { asInvalidItem, readJobs, requireKnownTypes, toRequest } from "./new-jobs.ts"

interface Action {
  readonly name: string
  readonly apply: (ids: ReadonlyArray<number>) => Effect.Effect<ReadonlyArray<number>, SqlError, Cronqueue>
  /** What a filter with no state means. */
  readonly states: ReadonlyArray<NonNullable<JobFilter["state"]>>
  readonly refusal: (job: JobDetail) => string
}

const retry: Action = {
  name: "job.retry",
  apply: (ids) => Effect.flatMap(retryableByHand(ids), Jobs.retry),
  states: ["failed"],
  refusal: ({ state, finishedAt }) =>
    finishedAt === null
      ? `cannot be retried: it is still ${state}.`
      : state === "succeeded"
        ? "cannot be retried: it succeeded. Enqueue a new job to do the work again."
        : "cannot be retried while another unfinished job has the same key.",
}

const cancel: Action = {
  name: "job.cancel",
  apply: cancelJobs,
  // Blocked jobs come first, or cancelling the job ahead of one would let it start.
  states: ["blocked", "scheduled", "ready", "running"],
  refusal: ({ state }) => `cannot be cancelled: it has already ended as ${state}.`,
}

/** A thousand payloads of 1 MB would not fit in memory, and writing out many megabytes holds up every other request. */
const pageBytes = 4 * 1024 * 1024

const keyTakenInHungarian = "Nem futtatható újra, amíg egy másik befejezetlen feladatnak ugyanez a kulcsa."

const findJob = (id: number) => Effect.catchTag(readingExactly(getJob(id)), "JobNotFound", asNotFound)

const applyToOne = Effect.fnUntraced(function* (action: Action, id: number) {
  const changed = yield* transaction(
    Effect.tap(Effect.flatMap(callersJobIds([id]), action.apply), (ids) =>
      ids.length === 0 ? Effect.void : audit(action.name, `job ${id}`, { id }),
    ),
  )
  const job = yield* findJob(id)
  if (changed.length > 0) return job
  if (action === retry && job.finishedAt !== null && (yield* retryableByHand([id])).length === 0) {
    return yield* new Conflict({
      message: `Job ${id} cannot be retried: jobs of the type "${job.type}" never are. Start a new one instead.`,
      localized: { hu: `Az ilyen típusú feladat nem futtatható újra: ${job.type}. Indítson helyette újat.` },
    })
  }
  const parent = action === retry && job.finishedAt !== null ? yield* failedParentOf(job) : undefined
  const refusal = parent ? `cannot be retried by itself. ${parent.message} ${parent.remedy}` : action.refusal(job)
  const keyIsTaken = action === retry && !parent && job.finishedAt !== null && job.state !== "succeeded"
  return yield* new Conflict({
    message: `Job ${id} ${refusal}`,
    ...(keyIsTaken && { localized: { hu: keyTakenInHungarian } }),
  })
})

const findSequence = Effect.fnUntraced(function* (id: number) {
  const sequence = yield* Effect.catchTag(getSequence(id), "JobNotFound", asNotFound)
  return sequence ?? (yield* new NotFound({ message: `Job ${id} is in no sequence.` }))
})

const resume = Effect.fnUntraced(function* (id: number) {
  const { name, tenant } = yield* findSequence(id)
  const wasHalted = yield* transaction(
    Effect.tap(Effect.catchTag(resumeSequence(id), "JobNotFound", asNotFound), (done) =>
      done ? audit("sequence.resume", `job ${id}`, { id, sequence: name, tenant }) : Effect.void,
    ),
  )
  if (!wasHalted) return yield* new Conflict({ message: `The sequence "${name}" is not halted.` })
  return yield* findSequence(id)
})

/** Works a page at a time, newest first, so that it holds few locks and never catches jobs enqueued after it began. */
const applyToMany = Effect.fnUntraced(function* (action: Action, { ids, filter }: JobSelection) {
  if ((ids === undefined) === (filter === undefined)) {
    return yield* new InvalidRequest({
      message: "Give either ids or a filter. An empty filter, {}, matches every job.",
    })
  }
  let changed = 0
  const apply = (some: ReadonlyArray<number>) => Effect.map(action.apply(some), (done) => (changed += done.length))
  const applyToMatches = Effect.fnUntraced(function* (matches: JobFilter) {
    let cursor: string | undefined
    do {
      const page = yield* listJobIds({ ...matches, cursor, limit: 1000 })
      if (page.items.length > 0) yield* apply(page.items)
      cursor = page.nextCursor ?? undefined
    } while (cursor !== undefined)
  })
  const states = filter?.state === undefined ? action.states : [filter.state]
  const work = ids
    ? Effect.asVoid(Effect.flatMap(callersJobIds(ids), apply))
    : Effect.forEach(states, (state) => applyToMatches({ ...filter, state }), { discard: true })
  // What was done is logged even where the rest fails, or the caller goes away.
  yield* Effect.onExit(work, () =>
    changed === 0
      ? Effect.void
      : audit(action.name, plural(changed, "job"), { changed, filter, ids: ids?.slice(0, 100) }),
  )
  return { changed }
})

export const jobsApi = implement(JobsApi, {
  list: ({ query }) => readingVerbatim(listJobs({ ...query, mostBytes: pageBytes })),
  count: ({ query }) => countMatches(query),
  get: ({ params }) => findJob(params.id),
  why: ({ params }) => whyJob(params.id).pipe(Effect.catchTag("JobNotFound", asNotFound)),
  enqueue: Effect.fnUntraced(function* ({ payload }) {
    yield* requireKnownTypes([payload])
    return yield* Effect.catchTag(Jobs.enqueue(toRequest(payload)), "InvalidJob", asInvalid)
  }),
  enqueueMany: Effect.fnUntraced(function* ({ payload }) {
    const requests = yield* readJobs("jobs", payload.jobs)
    const jobs = yield* Effect.catchTag(Jobs.enqueueMany(requests), "InvalidJob", asInvalidItem)
    // Encoding so long a list by its Schema would hold up other requests.
    return HttpServerResponse.jsonUnsafe({ jobs })
  }),
  retry: ({ params }) => applyToOne(retry, params.id),
  cancel: ({ params }) => applyToOne(cancel, params.id),
  cancelByKey: Effect.fnUntraced(function* ({ payload }) {
    if (!(yield* Rights.allows(payload.tenant))) return { id: null }
    const audited = (id: number | null) => (id === null ? Effect.void : audit(cancel.name, `job ${id}`, { id }))
    return { id: yield* transaction(Effect.tap(cancelByKey(payload), audited)) }
  }),
  graph: ({ params }) => getGraph(params.id).pipe(Effect.catchTag("JobNotFound", asNotFound)),
  sequence: ({ params }) => findSequence(params.id),
  resumeSequence: ({ params }) => resume(params.id),
  retryMany: ({ payload }) => applyToMany(retry, payload),
  cancelMany: ({ payload }) => applyToMany(cancel, payload),
})
