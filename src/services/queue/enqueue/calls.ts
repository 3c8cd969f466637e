import type { JobDefinition } from "../../../domain/job-definition.ts"
import { parseExact } from "../../../domain/json/exact.ts"
import type { PreparedJob } from "./prepare.ts"

const mostJobs = 5000
const mostCharacters = 8_000_000

/** The jobs of one call of `cronqueue.store_jobs`, and where each stood in the list that they came from. */
export interface Call {
  readonly type: string
  readonly defaults: ReturnType<typeof defaultsOf> | undefined
  readonly jobs: Array<PreparedJob>
  readonly places: Array<number>
  characters: number
}

const defaultsOf = ({ options }: JobDefinition, zone: string) => ({
  priority: options.priority ?? 0,
  expiryZone: (options.expiry ?? "keep") === "keep" ? undefined : zone,
  limitKey: options.limitKey,
})

/** Splits jobs into calls, each of a single type and a bounded size. */
export const inCalls = (jobs: ReadonlyArray<PreparedJob>, zone: string): ReadonlyArray<Call> => {
  const calls: Array<Call> = []
  const open = new Map<string, Call>()
  // A few jobs keep their order across types, which is the order that they will run in.
  const keepOrder = jobs.length <= 100
  jobs.forEach((job, place) => {
    const { type, definition } = job
    let call = open.get(type)
    if (call === undefined || call.jobs.length >= mostJobs || call.characters > mostCharacters) {
      if (keepOrder) open.clear()
      call = { type, defaults: definition && defaultsOf(definition, zone), jobs: [], places: [], characters: 0 }
      open.set(type, call)
      calls.push(call)
    }
    call.jobs.push(job)
    call.places.push(place)
    call.characters += job.payload.length
  })
  return calls
}

/** The calls as JSON, for the SQL functions that take many at once. */
export const describeCalls = (jobs: ReadonlyArray<PreparedJob>, zone: string) =>
  inCalls(jobs, zone).map(({ type, defaults, jobs, places }) => ({
    type,
    defaults,
    payloads: jobs.map((job) => parseExact(job.payload)),
    tenants: jobs.map((job) => job.tenant),
    options: jobs.map((job) => job.options ?? {}),
    places,
  }))

const namesPlaces = ({ options }: PreparedJob) => options?.after?.some((parent) => typeof parent !== "number") === true

/** Whether these need `cronqueue.store_graph`: some name others of them, or a sequence may span several types. */
export const isGraph = (jobs: ReadonlyArray<PreparedJob>): boolean =>
  jobs.some(namesPlaces) ||
  (jobs.some((job) => job.options?.meta?.sequence !== undefined) && jobs.some((job) => job.type !== jobs[0]?.type))

/** Cuts a graph into consecutive parts of a bounded size. Jobs that name each other have to stay together. */
export const inParts = (jobs: ReadonlyArray<PreparedJob>): ReadonlyArray<ReadonlyArray<PreparedJob>> => {
  if (jobs.some(namesPlaces)) return [jobs]
  const parts: Array<Array<PreparedJob>> = []
  let characters = Infinity
  for (const job of jobs) {
    if (characters > mostCharacters || parts.at(-1)?.length === mostJobs) {
      parts.push([])
      characters = 0
    }
    parts.at(-1)!.push(job)
    characters += job.payload.length
  }
  return parts
}
