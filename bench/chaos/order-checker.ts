import type { Evidence } from "./evidence.ts"
import { entriesOf } from "./journal.ts"
import { linksOf } from "./order-tokens.ts"

/** Each job with its links, and with when it was at work: by the database's claims, and by its handlers' own word. */
function linkedJobs({ jobs, claims, journal }: Evidence) {
  const accepted = new Set(entriesOf(journal, "accepted").map(({ jobId }) => jobId))
  const returns = new Map(entriesOf(journal, "ended").map(({ execution, at }) => [execution, at]))
  // Of entries with the same key, a Map keeps the last.
  const firstStarts = new Map(
    entriesOf(journal, "started")
      .toReversed()
      .map(({ jobId, at }) => [jobId, at]),
  )
  const firstClaims = new Map(claims.toReversed().map(({ jobId, heldFrom }) => [jobId, heldFrom]))
  const lastReleases = new Map(claims.map(({ jobId, heldUntil }) => [jobId, heldUntil]))
  return jobs.map((job) => ({
    ...job,
    ...linksOf(job.token ?? ""),
    wasAccepted: accepted.has(job.id),
    claimedAt: firstClaims.get(job.id) ?? Infinity,
    releasedAt: lastReleases.get(job.id) ?? Infinity,
    startedAt: firstStarts.get(job.id) ?? Infinity,
    returnedAt: returns.get(job.result ?? "") ?? Infinity,
  }))
}

type Linked = ReturnType<typeof linkedJobs>[number]

const wasOverBefore = (first: Linked, second: Linked) =>
  first.releasedAt <= second.claimedAt && first.returnedAt <= second.startedAt

export function* sequencesKeepOrder(evidence: Evidence) {
  const sequences = new Map<string, Linked[]>()
  for (const job of linkedJobs(evidence)) {
    if (job.sequence) sequences.set(job.sequence, [...(sequences.get(job.sequence) ?? []), job])
  }
  for (const line of sequences.values()) {
    for (const first of line) {
      for (const second of line.filter(({ place }) => place > first.place)) {
        // A call that failed may have stored its job after the next call did.
        if (wasOverBefore(first, second) || (!first.wasAccepted && wasOverBefore(second, first))) continue
        yield `job ${second.id} ("${second.name}") started before job ${first.id} ("${first.name}") was over`
      }
    }
  }
}

export function* dependantsWait(evidence: Evidence) {
  const all = linkedJobs(evidence)
  const byName = new Map(all.map((job) => [job.name, job]))
  for (const job of all.filter(({ parents }) => parents.length > 0)) {
    if (job.type === "orphan" && job.state !== "skipped") yield `job ${job.id} has a failed parent, and is ${job.state}`
    if (job.claimedAt === Infinity) continue
    for (const name of job.parents) {
      const parent = byName.get(name)
      if (parent?.state !== "succeeded" || !wasOverBefore(parent, job))
        yield `job ${job.id} started before its parent "${name}" had succeeded`
    }
  }
}
