import type { ContenderName } from "../contenders/names.ts"
import { holderCounts } from "../isolation/held.ts"
import { medianOf, resultOf, type Results } from "../results.ts"
import { comparisonsOf } from "./shapes.ts"
import { formatNumber, table } from "./tables.ts"

type Bound = "at least" | "at most"
type Target = readonly [measure: string, value: number, unit: string, bound: Bound, must: number, aim?: number]

const drain = "drain (jobs/s)"

const figuresOf = (results: Results) => {
  const own = (scenario: string, label: string) => medianOf(results, scenario, "cronqueue", label)
  const runOf = (scenario: string) => JSON.stringify(resultOf(results, scenario)?.setting)
  /** The machine's speed differs from run to run, so there is no ratio between the figures of two runs. */
  const ratio = (scenario: string, base: string, figure: (scenario: string) => number) =>
    runOf(scenario) === runOf(base) ? figure(scenario) / figure(base) : NaN
  const drainShare = (scenario: string, base = "drain") => ratio(scenario, base, (name) => own(name, drain)) * 100
  return { own, ratio, drainShare }
}

const againstPeers = (results: Results) =>
  comparisonsOf(results).map(({ measure, ratio, lowerIsBetter, must, aim }): Target => [
    measure,
    ratio,
    "× the best peer",
    lowerIsBetter ? "at most" : "at least",
    must,
    aim,
  ])

function againstPlainSql(results: Results): Target[] {
  const share = medianOf(results, "calls", "cronqueue", drain) / medianOf(results, "calls", "sql", drain)
  return [["Calls of 500 jobs", share * 100, "% of plain SQL", "at least", 50]]
}

/** For a queue that runs for months. */
function overTime(results: Results): Target[] {
  const { own, ratio, drainShare } = figuresOf(results)
  const cost = (scenario: string) => own(scenario, "Node CPU a job (µs)") + own(scenario, "PostgreSQL CPU a job (µs)")
  const withHistory = drainShare("history-drain-large", "history-drain-none")
  const underSnapshot = (label: string) => own("steady-snapshot", `${label}, 99th percentile (ms)`)
  return [
    ["Wait under an open transaction, 99th percentile", underSnapshot("wait"), " ms", "at most", 1000],
    [
      "Wait in the tenth minute of that transaction, 99th percentile",
      underSnapshot("wait in minute 10"),
      " ms",
      "at most",
      1000,
    ],
    ["Drain with ten million rows of history", withHistory, "% of that with none", "at least", 90],
    ["Retention removes a day of that history in", own("history-day", "time (s)"), " s", "at most", 5],
    ["Dead rows that it leaves", own("history-day", "dead rows left (rows)"), "", "at most", 0],
    ["Memory of the library for a million jobs", own("million", "peak memory (MB)"), " MB", "at most", 200],
    ["Memory of the binary for a million jobs", own("million-served", "peak memory (MB)"), " MB", "at most", 200],
    ["CPU a job at ten times the backlog", ratio("million", "drain", cost), "× the plain drain", "at most", 1.2],
    ["Statements a minute when idle", own("idle", "statements a minute"), "", "at most", 60],
  ]
}

/** That nothing stalls the rest. */
function isolation(results: Results): Target[] {
  const { own, ratio, drainShare } = figuresOf(results)
  const holds = results.scenarios.filter(({ name, variant }) => variant?.of === "held" && name !== "held-nothing")
  // Minus infinity where none was measured, which leaves the row out.
  const worst = (figure: (scenario: string) => number) =>
    Math.max(...holds.map(({ name }) => figure(name)).filter(Number.isFinite))
  const worstWait = (label: string) => worst((name) => own(name, label))
  const [few, many] = [`-${holderCounts.few}`, `-${holderCounts.many}`]
  const growth = (name: string) =>
    name.endsWith(many) ? ratio(name, name.replace(many, few), (hold) => own(hold, "settled, median (ms)")) : NaN
  const blocked = Math.max(own("migration", "longest enqueue (ms)"), own("migration", "longest finish (ms)"))
  const plain = "% of the plain drain"
  return [
    [
      "Longest wait while 100,000 jobs are being held, of any kind",
      worstWait("at first, longest (ms)"),
      " ms",
      "at most",
      50,
    ],
    ["The same once they are held", worstWait("settled, longest (ms)"), " ms", "at most", 50],
    ["Its median with 20,000 holders, for the worst kind", worst(growth), "× that with 2,000", "at most", 1.5],
    ["200 types over 20,000 tenants", drainShare("types-200", "types-1"), "% of one type", "at least", 50],
    [
      "Jobs that finish beside a held batch",
      own("open-batch", "finished while it is open (jobs)"),
      "",
      "at least",
      200,
    ],
    ["Longest block during the migration from 0.1.0", blocked, " ms", "at most", 3000],
    ["Drain with a million jobs scheduled for later", drainShare("later"), plain, "at least", 75],
    ["Drain beside 100,000 limited jobs", drainShare("limited"), plain, "at least", 80],
    ["Drain beside 100,000 held sequences", drainShare("sequences-held", "sequences-none"), plain, "at least", 90],
    [
      "Drain beside 100,000 waiting executions",
      drainShare("waiting-executions", "waiting-none"),
      plain,
      "at least",
      90,
    ],
    ["A quiet tenant's longest wait behind a flood", own("quiet-tenant", "wait, longest (ms)"), " ms", "at most", 250],
    ["The same behind a batch", own("quiet-tenant-batch", "wait, longest (ms)"), " ms", "at most", 1000],
  ]
}

const screens = (results: Results): Target[] => [
  ["The office's slowest screen", figuresOf(results).own("screens", "slowest screen (ms)"), " ms", "at most", 300],
]

const workflows = (results: Results) =>
  ["awaited", "started"].map((how): Target => {
    const rate = (engine: ContenderName) => medianOf(results, `workflows-${how}`, engine, "rate (workflows/s)")
    const times = rate("cronqueue") / rate("effect-cluster")
    return [`Workflows of three steps, ${how}`, times, "× Effect's cluster engine", "at least", 2]
  })

function verdict([, value, , bound, must, aim]: Target): string {
  const meets = (limit: number) => (bound === "at least" ? value >= limit : value <= limit)
  if (!meets(must)) return must === 0 ? "no" : `no, by ${formatNumber(Math.abs(value / must - 1) * 100)}%`
  if (aim === undefined) return "yes"
  return meets(aim) ? "both" : "the must"
}

/** The project's speed targets, for those that the results cover. */
export function targetsTable(results: Results): string {
  const rows = [againstPeers, againstPlainSql, overTime, isolation, workflows, screens]
    .flatMap((targetsIn) => targetsIn(results))
    .filter(([, value]) => Number.isFinite(value))
    .map((target) => {
      const [measure, value, unit, bound, must, aim] = target
      const limits = [`${bound} ${formatNumber(must)}`, aim === undefined ? "" : formatNumber(aim)]
      return [measure, formatNumber(value) + unit, ...limits, verdict(target)]
    })
  return rows.length === 0 ? "" : table([["measure", "cronqueue", "must", "aim", "met"], ...rows])
}
