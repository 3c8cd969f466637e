import { Effect, Struct } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import { callersJobIds } from "./job-list.ts"
import { getSequence } from "./job-sequence.ts"
import type { JobDetail } from "./views/jobs.ts"
import type { JobSequence } from "./views/order.ts"
import { plural, reason } from "./views/reasons.ts"
import type { Reason } from "./views/why.ts"

interface Parent {
  readonly id: number
  readonly type: string
  /** `unfinished`, how it ended, or `gone`. */
  readonly state: string
  readonly needsSuccess: boolean
}

/** A job can wait for another tenant's. Its id and its state explain the wait, and its type is that tenant's business. */
const readParents = Effect.fnUntraced(function* (id: number) {
  const { sql } = yield* Cronqueue
  const parents = yield* sql<Parent>`
    select parent_id::float8 as id, parent_type as type, parent_state as state, needs_success as "needsSuccess"
    from cronqueue.dependency_now where job_id = ${id}::bigint order by place`
  const seen = new Set(yield* callersJobIds(parents.map((parent) => parent.id)))
  return parents.map((parent) => (seen.has(parent.id) ? parent : Struct.assign(parent, { type: "?" })))
})

const hasFailed = ({ state, needsSuccess }: Parent) => needsSuccess && state !== "unfinished" && state !== "succeeded"

const mostNamed = 5

const whyAfter = (parents: ReadonlyArray<Parent>): Reason | undefined => {
  const unfinished = parents.filter(({ state }) => state === "unfinished")
  const [first] = unfinished
  if (first === undefined) return undefined
  const named = unfinished.slice(0, mostNamed).map(({ id, type }) => `${id} (${type})`)
  const jobs = named.join(", ") + (unfinished.length > mostNamed ? ", …" : "")
  const what = first.needsSuccess ? "succeed" : "end"
  const message =
    parents.length === 1
      ? `It is waiting for job ${jobs} to ${what}.`
      : `It is waiting for ${unfinished.length} of ${plural(parents.length, "job")} to ${what}: ${jobs}.`
  return reason(first.needsSuccess ? "after" : "after_any_end", message, `See \`cronqueue why ${first.id}\`.`, {
    job: first.id,
    jobs,
    unfinished: unfinished.length,
    total: parents.length,
  })
}

const whyInSequence = ({ name, place, length, cut, haltedBy, jobs: [first] }: JobSequence): Reason | undefined => {
  if (haltedBy !== null) {
    return reason(
      "sequence_halted",
      `The sequence "${name}" is halted, because job ${haltedBy} has failed for good.`,
      `Run \`cronqueue jobs retry ${haltedBy}\`, or go on without it: \`cronqueue jobs resume-sequence ${haltedBy}\`.`,
      { name, job: haltedBy },
    )
  }
  if (first === undefined || place === null || place === 1) return undefined
  const ahead = place - 1
  return reason(
    "sequence",
    `It has ${cut && place === length ? "at least " : ""}${plural(ahead, "job")} ahead of it in the sequence "${name}". The first is job ${first.id} (${first.type}), which is ${first.state}.`,
    `It starts when those have ended. See \`cronqueue why ${first.id}\`.`,
    { name, ahead, job: first.id, type: first.type },
  )
}

const whyDoomed = ({ id, type, state }: Parent): Reason =>
  state === "gone"
    ? reason("parent_gone", `It needs job ${id} (${type}), which is no longer in history.`, "Enqueue a new job.", {
        job: id,
        type,
      })
    : reason(
        "parent_failed",
        `It needs job ${id} (${type}) to succeed, which ended as ${state}.`,
        state === "skipped"
          ? `See \`cronqueue why ${id}\`. When that job is retried, this one is too.`
          : `Run \`cronqueue jobs retry ${id}\`, which brings this job back too.`,
        { job: id, type, state },
      )

const awaitsReview = reason(
  "releasing",
  "Nothing is ahead of it any more, and it is about to be released.",
  "A worker or a pass releases it, once no open transaction has it or its parents locked.",
)

/** What a blocked job is waiting for. */
export const whyBlocked = Effect.fnUntraced(function* ({ id, after, sequence }: JobDetail) {
  const parents = after.length > 0 ? yield* readParents(id) : []
  const line = sequence === null ? null : yield* getSequence(id)
  const failed = parents.find(hasFailed)
  const reasons = [failed && whyDoomed(failed), whyAfter(parents), line && whyInSequence(line)].flatMap(
    (found) => found ?? [],
  )
  return reasons.length > 0 ? reasons : [awaitsReview]
})

/** For a job that has ended without success: the parent that keeps it from being retried, if there is one. */
export const failedParentOf = Effect.fnUntraced(function* ({ id, after }: JobDetail) {
  const failed = after.length > 0 ? (yield* readParents(id)).find(hasFailed) : undefined
  return failed && whyDoomed(failed)
})

/** For a job that has failed: that its sequence has halted there, if it has. */
export const haltOf = Effect.fnUntraced(function* ({ id, sequence }: JobDetail) {
  const line = sequence === null ? null : yield* getSequence(id)
  return line?.haltedBy === id ? whyInSequence(line) : undefined
})
