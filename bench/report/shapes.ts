import { contenderNames, contenders } from "../contenders/names.ts"
import { medianOf, type Results } from "../results.ts"

/** A kind of work on which cronqueue is compared with its peers. `must` and `aim` are ratios to the best of them. */
interface Shape {
  readonly measure: string
  readonly scenario: string
  readonly label: string
  readonly unit: "/s" | " ms"
  readonly must: number
  readonly aim?: number
}

const drain = { label: "drain (jobs/s)", unit: "/s" } as const
const enqueue = (scenario: string, label: string) => ({ scenario, label, unit: "/s" }) as const
const wait = (label: string) => ({ scenario: "single", label, unit: " ms" }) as const

const shapes: readonly Shape[] = [
  { measure: "100,000 empty jobs", scenario: "drain", ...drain, must: 1.5, aim: 2 },
  { measure: "100,000 jobs over 1,000 tenants", scenario: "tenants", ...drain, must: 1.2, aim: 2 },
  { measure: "100,000 jobs by two processes", scenario: "processes", ...drain, must: 1, aim: 1.5 },
  { measure: "5,000 empty jobs", scenario: "short", ...drain, must: 1, aim: 1.5 },
  { measure: "500 jobs of 5 ms", scenario: "jobs-5ms", ...drain, must: 0.95, aim: 1.1 },
  { measure: "10,000 payloads of 10 KB", scenario: "payload-10kb", ...drain, must: 0.9, aim: 1.2 },
  { measure: "Bulk enqueue", ...enqueue("drain", "bulk enqueue (jobs/s)"), must: 1.75, aim: 2.5 },
  { measure: "Single enqueues from 32 callers", ...enqueue("single", "enqueues from 32 callers (jobs/s)"), must: 5 },
  { measure: "Enqueue to start, median", ...wait("enqueue to start, median (ms)"), must: 1, aim: 0.8 },
  {
    measure: "Enqueue to start, 99th percentile",
    ...wait("enqueue to start, 99th percentile (ms)"),
    must: 1.2,
    aim: 0.8,
  },
]

export interface Comparison extends Shape {
  readonly lowerIsBetter: boolean
  readonly own: number
  readonly peer: { readonly label: string; readonly value: number }
  readonly ratio: number
}

/** cronqueue beside the best PostgreSQL peer of the same run, for each shape that both were measured on. */
export const comparisonsOf = (results: Results): Comparison[] =>
  shapes.flatMap((shape) => {
    const lowerIsBetter = shape.unit === " ms"
    const own = medianOf(results, shape.scenario, "cronqueue", shape.label)
    const [peer] = contenderNames
      .filter((name) => contenders[name].rival)
      .map((name) => ({ label: contenders[name].label, value: medianOf(results, shape.scenario, name, shape.label) }))
      .filter(({ value }) => Number.isFinite(value))
      .toSorted((a, b) => (lowerIsBetter ? a.value - b.value : b.value - a.value))
    return peer && Number.isFinite(own) ? [{ ...shape, lowerIsBetter, own, peer, ratio: own / peer.value }] : []
  })
