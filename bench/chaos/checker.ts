import type { Evidence } from "./evidence.ts"
import { type Entry, entriesOf } from "./journal.ts"
import { dependantsWait, sequencesKeepOrder } from "./order-checker.ts"
import { rules } from "./rules.ts"

export interface Verdict {
  readonly violations: readonly { readonly promise: string; readonly detail: string }[]
  readonly jobs: number
  /** Handler calls that followed one which had not failed. */
  readonly repeats: number
  readonly mostHeld: number
  readonly mostGrantsInASecond: number
}

type Execution = ReturnType<typeof executionsIn>[number]

function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>()
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? []
    group.push(item)
    groups.set(keyOf(item), group)
  }
  return groups
}

/** A handler's outcome may take this long to be stored, and a struck worker to notice that it has lost its lease. */
const graceMs = 15_000

function executionsIn(journal: readonly Entry[]) {
  const ends = new Map(entriesOf(journal, "ended").map((end) => [end.execution, end]))
  const releases = entriesOf(journal, "released")
  const blows = entriesOf(journal, "struck").map((blow) => ({
    ...blow,
    until: releases.find(({ process, at }) => process === blow.process && at > blow.at)?.at ?? Infinity,
  }))
  const silences = entriesOf(journal, "silenced").map(({ at }) => ({ at, until: at + graceMs }))
  return entriesOf(journal, "started").map((start) => {
    const end = ends.get(start.execution)
    const endedAt = end?.at ?? Infinity
    const own = blows.filter(({ process }) => process === start.process)
    const haltedAt = own.find(({ halted, at, until }) => halted && at < endedAt && until > start.at)?.at ?? Infinity
    return {
      ...start,
      how: end?.how,
      runningUntil: Math.max(start.at, Math.min(endedAt, haltedAt)),
      struck: [...own, ...silences].some(({ at, until }) => at < endedAt + graceMs && start.at < until + graceMs),
    }
  })
}

function mostAtOnce(spans: readonly (readonly [from: number, until: number])[]): number {
  return Math.max(
    0,
    ...spans.map(([moment]) => spans.filter(([from, until]) => from <= moment && moment < until).length),
  )
}

function* noJobLost({ journal, jobs }: Evidence) {
  const tokens = new Map(jobs.map(({ id, token }) => [id, token]))
  for (const { jobId, token } of entriesOf(journal, "accepted")) {
    if (tokens.get(jobId) !== token)
      yield `job ${jobId} was accepted as "${token}", and the database has ${tokens.get(jobId) ?? "nothing"}`
  }
  for (const { id, type, state } of jobs) {
    // The schedule goes on ticking while the evidence is read.
    if (["scheduled", "ready", "running"].includes(state) && type !== "slot")
      yield `job ${id} (${type}) is still ${state}`
  }
}

function* oneOutcome({ jobs, claims }: Evidence, executionsOf: Map<number, Execution[]>) {
  for (const [id, rows] of groupBy(jobs, (job) => job.id))
    if (rows.length > 1) yield `job ${id} has ${rows.length} outcomes`
  for (const [token, rows] of groupBy(
    jobs.filter(({ type }) => type !== "slot"),
    (job) => job.token,
  )) {
    if (new Set(rows.map(({ id }) => id)).size > 1)
      yield `"${token}" became jobs ${rows.map(({ id }) => id).join(" and ")}`
  }
  const lastOwner = new Map(claims.map(({ jobId, process }) => [jobId, process]))
  for (const { id, type, state, result } of jobs) {
    const executions = executionsOf.get(id) ?? []
    if (state === "succeeded") {
      const credited = executions.find(({ execution }) => execution === result)
      const rightful = executions.findLast(({ process }) => process === lastOwner.get(id))
      // A transfer's commit can succeed and its answer be lost.
      if (credited === undefined || (credited.how !== "returned" && type !== "transfer")) {
        yield `job ${id} succeeded with "${result}", which no handler returned`
      } else if (credited !== rightful) {
        yield `job ${id} has the late result of ${result}, but it belonged to ${lastOwner.get(id)} by then`
      }
    } else if (state === "failed" && !["doomed", "poison", "once"].includes(type)) {
      yield `job ${id} (${type}) failed after ${executions.length} runs`
    } else if (["cancelled", "skipped", "expired"].includes(state) && type !== "orphan") {
      yield `job ${id} (${type}) was ${state}`
    }
  }
}

function* repeatsHaveCause(executionsOf: Map<number, Execution[]>) {
  for (const [id, executions] of executionsOf) {
    for (const [i, { type, how, struck, execution }] of executions.slice(0, -1).entries()) {
      if (type === "once") yield `at-most-once job ${id} ran ${executions.length} times`
      // A transfer is interrupted when it times out on a broken connection.
      else if (!struck && how !== "failed" && !(type === "transfer" && how === "interrupted")) {
        yield `job ${id} (${type}) ran again after ${execution} ${how ?? "started"}, though no fault struck that worker (then in ${executions[i + 1]?.execution})`
      }
    }
  }
}

function* transfersExactlyOnce({ jobs, transfers }: Evidence) {
  const written = groupBy(transfers, ({ jobId }) => jobId)
  for (const { id, state, result } of jobs.filter(({ type }) => type === "transfer")) {
    const writers = (written.get(id) ?? []).map(({ execution }) => execution).join(" and ")
    if (writers !== (state === "succeeded" ? result : ""))
      yield `transfer ${id} is ${state}, and was written by ${writers || "no one"}`
  }
}

function* slotsFireOnce({ jobs }: Evidence) {
  const fired = jobs
    .flatMap(({ slot, createdAt }) => (slot === null ? [] : [{ slot, createdAt }]))
    .toSorted((a, b) => a.slot - b.slot)
  for (const [i, { slot, createdAt }] of fired.entries()) {
    const [time, gap] = [new Date(slot).toISOString(), slot - (fired[i - 1]?.slot ?? slot - rules.slotMs)]
    if (gap === 0) yield `the slot at ${time} fired twice`
    if (gap > rules.slotMs) yield `the slot before ${time} never fired`
    if (createdAt < slot) yield `the slot at ${time} fired ${Math.round(slot - createdAt)} ms early`
  }
}

function* batchCountsExact({ journal, jobs, batches }: Evidence) {
  for (const { batchId } of entriesOf(journal, "batchAccepted")) {
    if (!batches.some(({ id }) => id === batchId)) yield `batch ${batchId} was accepted and is gone`
  }
  // The parent's child is one more item. The parent and the item that fails find nothing.
  const expected = `failed: ${rules.batchItems + 1} items, ${rules.batchItems} completed, 1 failed, ${rules.batchItems - 1} found`
  for (const { id, token, state, total, completed, failed, found } of batches) {
    const counted = `${state}: ${total} items, ${completed} completed, ${failed} failed, ${found} found`
    if (counted !== expected) yield `batch ${id} is "${counted}", not "${expected}"`
    const members = jobs.filter(({ batchId }) => batchId === id).length
    if (members !== total) yield `batch ${id} counts ${total} items and has ${members}`
    const followUps = jobs.filter((job) => job.token === `${token}/follow-up`).length
    if (followUps !== 1) yield `batch ${id} has ${followUps} follow-up jobs`
  }
}

function* specialJobs({ jobs, claims }: Evidence) {
  for (const { id, type, state, attempts } of jobs) {
    const claimed = () => claims.filter(({ jobId }) => jobId === id).length
    if (type === "poison" && (state !== "failed" || claimed() < 6))
      yield `the job that kills its worker is ${state} after ${claimed()} claims`
    if (["plain", "limited", "novel"].includes(type) && attempts > 1)
      yield `job ${id} (${type}) never failed, yet used ${attempts} attempts`
  }
}

/** Each type is judged alone, so that a schedule which keeps ticking hides no stall of the others. */
function* noSilentStall({ journal, jobs }: Evidence) {
  const reports = entriesOf(journal, "status")
  const quietSpells = reports.flatMap(({ epochMs: from }, first) => {
    const last = reports.findIndex(({ epochMs }) => epochMs - from >= rules.stallMs)
    const isQuiet = last !== -1 && reports.slice(first, last + 1).every(({ ok }) => ok)
    return isQuiet ? [{ from, until: reports[last]!.epochMs }] : []
  })
  for (const [type, ofType] of groupBy(jobs, (job) => job.type)) {
    // This one is busy killing workers for all that time.
    if (type === "poison") continue
    for (const { from, until } of quietSpells) {
      const unfinished = ofType.filter(({ endedAt }) => (endedAt ?? Infinity) >= from)
      // No job of this workload is meant to wait for long.
      const waiting = unfinished.filter(({ createdAt }) => createdAt <= from)
      if (waiting.length === 0 || unfinished.some(({ endedAt }) => (endedAt ?? Infinity) <= until)) continue
      const [since, seconds] = [new Date(from).toISOString(), Math.round((until - from) / 1000)]
      yield `${waiting.length} ${type} jobs stood still for ${seconds} s from ${since}, while status said OK`
      break
    }
  }
}

/** Compares what the handlers really did with what the database says, and names every broken promise. */
export function check(evidence: Evidence): Verdict {
  const executions = executionsIn(evidence.journal)
  const executionsOf = groupBy(executions, ({ jobId }) => jobId)

  const limited = evidence.claims.filter(({ type }) => type === "limited")
  const mostHeld = mostAtOnce(limited.map(({ heldFrom, heldUntil }) => [heldFrom, heldUntil ?? Infinity]))
  const mostRunning = mostAtOnce(
    executions.filter(({ type }) => type === "limited").map(({ at, runningUntil }) => [at, runningUntil]),
  )
  // Less a hundredth of a millisecond, for the rounding of these times.
  const mostGrantsInASecond = mostAtOnce(limited.map(({ grantedAt }) => [grantedAt, grantedAt + 999.99]))

  const broken: Record<string, Iterable<string>> = {
    "no accepted job is lost": noJobLost(evidence),
    "each job has one outcome, from its last owner": oneOutcome(evidence, executionsOf),
    "a job runs again only for a reason": repeatsHaveCause(executionsOf),
    "writes committed with the outcome happen once": transfersExactlyOnce(evidence),
    "each slot fires once": slotsFireOnce(evidence),
    "batch counts are exact": batchCountsExact(evidence),
    "a rescue uses no attempt, and a job gets five": specialJobs(evidence),
    "a sequence runs one job at a time, in order": sequencesKeepOrder(evidence),
    "a dependant runs only after its parents have succeeded": dependantsWait(evidence),
    "work never stands still in silence": noSilentStall(evidence),
    "no limit is exceeded": [
      ...(mostHeld > rules.concurrency ? [`${mostHeld} limited jobs were claimed at once`] : []),
      ...(mostRunning > rules.concurrency ? [`${mostRunning} limited handlers ran at once`] : []),
      ...(mostGrantsInASecond > rules.startsPerSecond
        ? [`${mostGrantsInASecond} starts were granted in one second`]
        : []),
    ],
  }
  return {
    violations: Object.entries(broken).flatMap(([promise, details]) =>
      [...details].map((detail) => ({ promise, detail })),
    ),
    jobs: evidence.jobs.length,
    repeats: [...executionsOf.values()].flatMap((runs) => runs.slice(0, -1)).filter(({ how }) => how !== "failed")
      .length,
    mostHeld,
    mostGrantsInASecond,
  }
}
