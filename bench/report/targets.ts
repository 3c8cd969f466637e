import { contenderNames, contenders } from "../contenders/names.ts"
import { medianOf, type Results } from "../results.ts"
import { formatNumber, table } from "./tables.ts"

type Target = readonly [measure: string, value: number, unit: string, bound: "at least" | "at most", limit: number]

function targetsOf(results: Results): Target[] {
  const own = (scenario: string, label: string) => medianOf(results, scenario, "cronqueue", label)
  const overBestRival = (scenario: string, label: string, best: (...values: number[]) => number) => {
    const rivals = contenderNames
      .filter((name) => contenders[name].rival)
      .map((name) => medianOf(results, scenario, name, label))
      .filter(Number.isFinite)
    return rivals.length === 0 ? NaN : own(scenario, label) / best(...rivals)
  }
  const drain = "drain (jobs/s)"
  const ofPlainDrain = (scenario: string) => (own(scenario, drain) / own("drain", drain)) * 100
  const cost = (scenario: string) => own(scenario, "Node CPU a job (µs)") + own(scenario, "PostgreSQL CPU a job (µs)")
  const [peer, plain] = ["× the best PostgreSQL peer", "% of the plain drain"]

  return [
    ["Drain of 100,000 jobs", overBestRival("drain", drain, Math.max), peer, "at least", 1.25],
    ["Drain over 1,000 tenants", ofPlainDrain("tenants"), plain, "at least", 75],
    ["Drain with a million jobs scheduled for later", ofPlainDrain("later"), plain, "at least", 75],
    ["Drain beside 100,000 limited jobs", ofPlainDrain("limited"), plain, "at least", 80],
    ["Bulk enqueue", overBestRival("drain", "bulk enqueue (jobs/s)", Math.max), peer, "at least", 1.25],
    [
      "Single enqueues from 32 callers",
      overBestRival("single", "enqueues from 32 callers (jobs/s)", Math.max),
      peer,
      "at least",
      5,
    ],
    [
      "Enqueue to start, median",
      overBestRival("single", "enqueue to start, median (ms)", Math.min),
      peer,
      "at most",
      1.2,
    ],
    ["A quiet tenant's longest wait behind a flood", own("quiet-tenant", "wait, longest (ms)"), " ms", "at most", 250],
    [
      "A quiet tenant's longest wait behind a batch",
      own("quiet-tenant-batch", "wait, longest (ms)"),
      " ms",
      "at most",
      1000,
    ],
    ["Statements a minute when idle", own("idle", "statements a minute"), "", "at most", 60],
    ["Memory while draining a million jobs", own("million-served", "peak memory (MB)"), " MB", "at most", 200],
    ["The same as a library, with Node's own heap sizing", own("million", "peak memory (MB)"), " MB", "at most", 200],
    ["CPU a job at ten times the backlog", cost("million") / cost("drain"), "× the plain drain", "at most", 1.2],
  ]
}

/** The project's speed targets, for those that the results cover. */
export function targetsTable(results: Results): string {
  const rows = targetsOf(results)
    .filter(([, value]) => Number.isFinite(value))
    .map(([measure, value, unit, bound, limit]) => [
      measure,
      formatNumber(value) + unit,
      `${bound} ${formatNumber(limit)}`,
      (bound === "at least" ? value >= limit : value <= limit)
        ? "yes"
        : `no, by ${formatNumber(Math.abs(value / limit - 1) * 100)}%`,
    ])
  return rows.length === 0 ? "" : table([["measure", "cronqueue", "target", "met"], ...rows])
}
