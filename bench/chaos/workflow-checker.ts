import { type Entry, entriesOf } from "./journal.ts"
import type { ActivityDeed } from "./workflow-journal.ts"
import type { SentSaga } from "./workflow-process.ts"

export interface WorkflowEvidence {
  readonly sagas: readonly SentSaga[]
  readonly journal: readonly Entry[]
  readonly deeds: readonly (ActivityDeed & { readonly at: number })[]
  readonly executions: readonly { token: string; state: string; value: string | null; error: string | null }[]
  /** The activities whose results are stored, each with the call that gave it. */
  readonly stored: readonly { step: string; call: string }[]
  readonly bookings: readonly { token: string }[]
}

/** A step may take this long to be stored, and a struck worker to notice that it has lost its lease. */
const graceMs = 15_000

function* signalsArrive({ sagas, executions }: WorkflowEvidence) {
  for (const { token, undone, signalled } of sagas) {
    const found = executions.filter((execution) => execution.token === token)
    const ends = found.map(({ state, value, error }) => `${state} with ${value ?? error}`).join(" and ")
    if (ends !== `${undone ? "failed" : "succeeded"} with value of ${token}`)
      yield `${token}, signalled ${signalled} its suspension, is ${ends || "gone"}`
  }
}

function* stepsAreTaken({ sagas, stored, bookings }: WorkflowEvidence) {
  for (const { token, undone } of sagas) {
    const own = stored.flatMap(({ step }) =>
      /^[^ /]+/.exec(step)?.[0] === token ? step.slice(token.length).trim() : [],
    )
    const expected = ["/left work", "/right work", "book", ...(undone ? ["release"] : []), "reserve"]
    if (String(own.toSorted()) !== String(expected)) yield `${token} has the steps ${own.join(", ")}`
    const booked = bookings.filter((booking) => booking.token === token).length
    if (booked !== 1) yield `${token} wrote its booking ${booked} times`
  }
}

function* finishedStayFinished({ journal, deeds, stored }: WorkflowEvidence) {
  const releases = entriesOf(journal, "released")
  const wasStruck = ({ process, at }: { process: string; at: number }) =>
    entriesOf(journal, "struck").some((blow) => {
      const until = releases.find((release) => release.process === process && release.at > blow.at)?.at ?? Infinity
      return blow.process === process && blow.at < at + graceMs && at < until + graceMs
    })
  const returned = new Set(deeds.flatMap(({ event, call }) => (event === "returned" ? call : [])))
  const calls = deeds.filter((deed) => deed.event === "called")
  for (const { step, call } of stored) {
    const own = calls.filter((deed) => deed.step === step)
    const place = own.findIndex((deed) => deed.call === call)
    if (!returned.has(call) || place < 0) yield `"${step}" has the result ${call}, which no call of it returned`
    for (const [index, other] of own.entries()) {
      // A worker that wakes from a freeze may start one more activity before it finds that it has lost the execution.
      if (index === place || wasStruck(other)) continue
      if (index > place) yield `"${step}" was called as ${other.call} after ${call}, whose result is stored`
      // A transaction can be cut off between the activity's return and its commit.
      else if (returned.has(other.call) && !step.endsWith(" book"))
        yield `"${step}" ran again after ${other.call} had returned, though no fault struck that worker`
    }
  }
}

/** Names every promise about workflows that was broken. */
export function checkWorkflows(evidence: WorkflowEvidence) {
  const broken = {
    "no signal is lost, and each saga ends once": signalsArrive(evidence),
    "each step is stored, and a transaction's writes happen once": stepsAreTaken(evidence),
    "no finished activity runs again": finishedStayFinished(evidence),
  }
  return Object.entries(broken).flatMap(([promise, details]) => [...details].map((detail) => ({ promise, detail })))
}
