import { Graph, Option, Result } from "effect"
import type { JobRequest } from "./job-request.ts"
import { limits } from "./limits.ts"

/** An entry of `after` as the database takes it: a job's id, or the place of another job in the same call. */
export type Parent = number | { readonly place: number }

/** What is wrong with a graph, and the place of a job that shows it. */
export interface GraphFault {
  readonly index: number
  readonly problem: string
}

export const namesRefs = ({ after }: JobRequest): boolean =>
  after?.some((parent) => typeof parent === "string") === true

/** For each job, the places of the jobs of this call that have to end before it can. */
const predecessorsOf = (requests: ReadonlyArray<JobRequest>, parents: ReadonlyArray<ReadonlyArray<Parent>>) => {
  const firstWithKey = new Map<string, number>()
  const lastInSequence = new Map<string, number>()
  return requests.map(({ type, tenant, key, sequence }, place) => {
    const before = parents[place]!.flatMap((parent) => (typeof parent === "number" ? [] : parent.place))
    if (key !== undefined) {
      // A second job with the same key is the first one, so whatever waits for it waits for the first.
      const name = JSON.stringify([type, tenant ?? "", key])
      const first = firstWithKey.get(name)
      if (first !== undefined) return [first]
      firstWithKey.set(name, place)
    }
    if (sequence !== undefined) {
      const name = JSON.stringify([tenant ?? "", sequence])
      const last = lastInSequence.get(name)
      if (last !== undefined) before.push(last)
      lastInSequence.set(name, place)
    }
    return before
  })
}

/** The places of jobs that wait for each other, each for the next and the last for the first. */
const findCycle = (predecessors: ReadonlyArray<ReadonlyArray<number>>) => {
  const graph = Graph.directed<undefined, undefined>((draft) => {
    predecessors.forEach(() => Graph.addNode(draft, undefined))
    predecessors.forEach((before, place) => before.forEach((other) => Graph.addEdge(draft, place, other, undefined)))
  })
  return Option.map(Graph.findCycle(graph), ({ path }) => [...new Set(path)])
}

const mostNamedInCycle = 6

const cycleFault = (requests: ReadonlyArray<JobRequest>, cycle: ReadonlyArray<number>): GraphFault => {
  const nameOf = (place: number) => JSON.stringify(requests[place]!.ref ?? requests[place]!.type)
  const names = cycle.slice(0, mostNamedInCycle).map(nameOf)
  if (cycle.length > mostNamedInCycle) names.push("…")
  const hint = cycle.some((place) => requests[place]!.sequence !== undefined)
    ? " A job also waits for those before it in its sequence."
    : ""
  const chain = [...names, names[0]].join(" after ")
  return { index: cycle[0]!, problem: `it would wait for itself: ${chain}. Remove a link of this cycle.${hint}` }
}

/** Turns the refs in each job's `after` into places, and checks that all of the jobs could run. */
export const resolveParents = (
  requests: ReadonlyArray<JobRequest>,
): Result.Result<ReadonlyArray<ReadonlyArray<Parent>>, GraphFault> => {
  const fault = (index: number, problem: string) => Result.fail({ index, problem })
  const inParts = "Enqueue it in parts, and name the jobs of earlier parts by their ids."
  const firstWithRefs = requests.findIndex(namesRefs)
  if (firstWithRefs >= 0 && requests.length > limits.graphJobs) {
    const problem = `its graph has ${requests.length} jobs, and the limit is ${limits.graphJobs}. ${inParts}`
    return fault(firstWithRefs, problem)
  }

  const places = new Map<string, number>()
  for (const [index, { ref }] of requests.entries()) {
    if (ref === undefined) continue
    if (places.has(ref)) return fault(index, `its ref ${JSON.stringify(ref)} is taken by another job of this call.`)
    places.set(ref, index)
  }

  const parents: Array<Array<Parent>> = []
  let links = 0
  for (const [index, { after = [] }] of requests.entries()) {
    links += after.length
    if (links > limits.graphLinks) {
      return fault(index, `this call has more than ${limits.graphLinks} entries in "after". ${inParts}`)
    }
    const unknown = after.find((parent) => typeof parent === "string" && !places.has(parent))
    if (unknown !== undefined) {
      const remedy = "Give a job that exists already by its id, as a number."
      return fault(
        index,
        `it is to run after ${JSON.stringify(unknown)}, and no job of this call has that ref. ${remedy}`,
      )
    }
    parents.push(after.map((parent) => (typeof parent === "string" ? { place: places.get(parent)! } : parent)))
  }

  const cycle = firstWithRefs >= 0 ? findCycle(predecessorsOf(requests, parents)) : Option.none()
  return Option.isSome(cycle) ? Result.fail(cycleFault(requests, cycle.value)) : Result.succeed(parents)
}
