import { contenderNames, contenders } from "../contenders/names.ts"
import type { ScenarioResult } from "../results.ts"
import { median } from "../support/statistics.ts"

/** Three significant digits: the measurements hold no more. */
export const formatNumber = (value: number): string => value.toLocaleString("en", { maximumSignificantDigits: 3 })

/** A Markdown table that is also aligned as plain text. The first row is the header. */
export function table([header = [], ...rows]: readonly (readonly string[])[]): string {
  const widths = header.map((name, column) => Math.max(3, name.length, ...rows.map((row) => row[column]?.length ?? 0)))
  const line = (cells: readonly string[]) =>
    `| ${widths.map((width, i) => (cells[i] ?? "").padEnd(width)).join(" | ")} |`
  return [header, widths.map((width) => "-".repeat(width)), ...rows].map(line).join("\n")
}

function cell(values: readonly number[] | undefined): string {
  if (values === undefined) return ""
  const [lowest, highest] = [formatNumber(Math.min(...values)), formatNumber(Math.max(...values))]
  return formatNumber(median(values)) + (lowest === highest ? "" : ` (${lowest}–${highest})`)
}

/** The scenarios that share one table: a single one, or all the variants of one. */
type Family = readonly [ScenarioResult, ...ScenarioResult[]]

const familyName = ({ name, variant }: ScenarioResult) => variant?.of ?? name

function section(family: Family): string {
  const rows = family.flatMap(({ figures, variant }) =>
    contenderNames.flatMap((contender) => {
      const series = figures[contender]
      return series ? [{ name: variant?.label ?? contenders[contender].label, series }] : []
    }),
  )
  const labels = [...new Set(rows.flatMap(({ series }) => Object.keys(series)))]
  const rounds = Math.max(0, ...rows.flatMap(({ series }) => Object.values(series).map((values) => values.length)))
  // Whichever there are more of, figures or rows, goes down the page.
  const cells =
    rows.length === 1 || (labels.length > 6 && labels.length > rows.length)
      ? [
          ["", ...rows.map(({ name }) => name)],
          ...labels.map((label) => [label, ...rows.map(({ series }) => cell(series[label]))]),
        ]
      : [["", ...labels], ...rows.map(({ name, series }) => [name, ...labels.map((label) => cell(series[label]))])]
  const [first] = family
  return [
    `### ${first.title}`,
    `${first.method} \`--only ${familyName(first)}\`, ${rounds} ${rounds === 1 ? "round" : "rounds"}.`,
    table(cells),
    ...family.flatMap(({ name, errors }) => errors.map((error) => `Failed: ${name}, ${error.split("\n")[0]}`)),
  ].join("\n\n")
}

/** A heading, the method and a table for each scenario. */
export function scenarioSections(results: readonly ScenarioResult[]): string[] {
  const families = new Map<string, Family>()
  for (const result of results) {
    const earlier = families.get(familyName(result))
    families.set(familyName(result), earlier ? [...earlier, result] : [result])
  }
  return [...families.values()].map(section)
}
