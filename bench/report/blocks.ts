import { type ContenderName, contenderNames, contenders } from "../contenders/names.ts"
import { medianOf, resultOf, type Results, type ScenarioResult } from "../results.ts"
import { comparisonsOf } from "./shapes.ts"
import { formatNumber, scenarioSections, table } from "./tables.ts"
import { targetsTable } from "./targets.ts"

const when = ({ date, commit }: Results["setting"]) => `on ${date} at commit ${commit}`
const platform = ({ machine, versions }: Results["setting"]) =>
  `${machine}, Node ${versions.Node} and PostgreSQL ${versions.PostgreSQL}`

/** A sentence that dates a result from another run than the main one. Empty for the main run's. */
function otherRunNote({ setting: main }: Results, scenario: ScenarioResult | undefined): string {
  const own = scenario?.setting ?? main
  if (platform(own) !== platform(main)) return ` Measured ${when(own)}, on ${platform(own)}.`
  return when(own) === when(main) ? "" : ` Measured ${when(own)}.`
}

/** Fills the lines of a paragraph up to 120 columns. */
const wrap = (text: string) => text.replace(/(.{1,120})(?: |$)/g, "$1\n").trimEnd()

/** Ten minutes at 2,000 jobs a second. */
const millionsInSteadyLoad = 1.2

const formatRatio = (ratio: number) => ratio.toFixed(ratio < 10 ? 2 : 1)

/** Prose with figures in it, or undefined if one of them was not measured. */
function prose(words: TemplateStringsArray, ...values: readonly (number | string)[]): string | undefined {
  if (values.some((value) => Number.isNaN(value))) return undefined
  const formatted = values.map((value) => (typeof value === "number" ? formatNumber(value) : value))
  return wrap(String.raw(words, ...formatted).replace(/\s+/g, " "))
}

function summary(results: Results): string | undefined {
  const comparisons = comparisonsOf(results)
  const [drain, enqueue] = comparisons.filter(({ scenario }) => scenario === "drain")
  if (drain === undefined || enqueue === undefined) return undefined
  const drains = comparisons.filter(({ label }) => label === drain.label).map(({ ratio }) => ratio)
  const cores = Number.parseInt(results.setting.machine)
  return prose`On ${cores} cores, at its defaults, with an async handler and a history row for every job, cronqueue
    drains ${drain.own} small jobs a second. That is ${formatRatio(drain.ratio)} times the best tuned PostgreSQL queue
    beside it, and over ${drains.length} shapes of backlog the ratio runs from ${formatRatio(Math.min(...drains))} to
    ${formatRatio(Math.max(...drains))}. It enqueues in bulk ${formatRatio(enqueue.ratio)} times as fast.`
}

function headline(results: Results): string {
  const rows = comparisonsOf(results).map(({ measure, own, peer, ratio, unit, lowerIsBetter }) => [
    measure + (lowerIsBetter ? " (lower is better)" : ""),
    formatNumber(own) + unit,
    `${formatNumber(peer.value)}${unit} (${peer.label.split(",")[0]})`,
    formatRatio(ratio),
  ])
  const others = comparisonsOf(results).flatMap(({ measure, scenario }) => {
    const note = otherRunNote(results, resultOf(results, scenario))
    return note === "" ? [] : [` ${measure}:${note.replace("Measured", "measured")}`]
  })
  const measured = `Measured ${when(results.setting)}, on ${platform(results.setting)}.${others.join("")}`
  return [table([["", "cronqueue", "best tuned PostgreSQL peer", "ratio"], ...rows]), measured].join("\n\n")
}

function slower(results: Results): string {
  const behind = comparisonsOf(results)
    .filter(({ ratio, lowerIsBetter }) => (lowerIsBetter ? ratio > 1 : ratio < 1))
    .map(({ measure, ratio, lowerIsBetter, peer }) => {
      const what = lowerIsBetter ? "wait" : "rate"
      return `- **${measure}:** ${formatRatio(ratio)} times the ${what} of ${peer.label.split(",")[0]}.`
    })
  return behind.join("\n") || "- No PostgreSQL peer was ahead in any row of the table."
}

/** The text between each pair of markers in the pages, by the marker's name. Undefined where it was not measured. */
export function blocksOf(results: Results): Record<string, string | undefined> {
  const of = (contender: ContenderName) => (scenario: string, label: string) =>
    medianOf(results, scenario, contender, label)
  const [own, graphile, pgBoss] = [of("cronqueue"), of("graphile-tuned"), of("pg-boss-tuned")]
  const dated = (scenario: string) => otherRunNote(results, resultOf(results, scenario))
  const hasMainRun = resultOf(results, "drain") !== undefined
  const software = Object.entries(results.setting.versions).map(([name, version]) => `${name} ${version}`)
  const lastMinute = ["steady-snapshot", "wait in minute 10, 99th percentile (ms)"] as const
  const peersUnderSnapshot = prose`With graphile-worker it is ${graphile(...lastMinute)} ms, and with pg-boss
    ${pgBoss(...lastMinute)} ms.`

  return {
    summary: summary(results),
    headline: hasMainRun ? headline(results) : undefined,
    slower: hasMainRun ? slower(results) : undefined,
    flood: prose`Behind one tenant's 20,000 jobs of 5 ms, another tenant's job waits at most
      ${own("quiet-tenant", "wait, longest (ms)")} ms. In graphile-worker, where tenants do not take turns, it waits
      ${graphile("quiet-tenant", "wait, longest (ms)")} ms.${dated("quiet-tenant")}`,
    snapshot: prose`At 2,000 jobs a second, the 99th percentile of the wait in the tenth minute is
      ${own(...lastMinute)} ms. ${peersUnderSnapshot ?? ""}${dated("steady-snapshot")}`,
    costs: prose`Under a backlog a small job costs PostgreSQL ${own("drain", "PostgreSQL CPU a job (µs)")} µs of CPU,
      and the worker ${own("drain", "Node CPU a job (µs)")} µs. It leaves about
      ${own("steady-snapshot", "history at the end (MB)") / millionsInSteadyLoad} bytes of history. A worker that drains a million of them peaks at
      ${own("million", "peak memory (MB)")} MB, with Node's own heap sizing.`,
    targets: targetsTable(results),
    setting: [
      wrap(`The main run was ${when(results.setting)}, on ${results.setting.machine}, with ${software.join(", ")}.`),
      table([
        ["contender", "`--contenders`", "settings"],
        ...contenderNames.map((name) => [contenders[name].label, `\`${name}\``, contenders[name].settings]),
      ]),
    ].join("\n\n"),
    figures: scenarioSections(
      results.scenarios.map((scenario) => ({ ...scenario, method: scenario.method + otherRunNote(results, scenario) })),
    ).join("\n\n"),
  }
}
