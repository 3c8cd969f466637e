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

export function scenarioSection({ name, title, method, figures, errors }: ScenarioResult): string {
  const measured = contenderNames.filter((contender) => figures[contender])
  const series = measured.flatMap((contender) => Object.entries(figures[contender] ?? {}))
  const labels = [...new Set(series.map(([label]) => label))]
  const rounds = Math.max(0, ...series.map(([, values]) => values.length))
  const rows =
    measured.length === 1
      ? [
          ["", ...measured.map((contender) => contenders[contender].label)],
          ...series.map(([label, values]) => [label, cell(values)]),
        ]
      : [
          ["", ...labels],
          ...measured.map((contender) => [
            contenders[contender].label,
            ...labels.map((label) => cell(figures[contender]?.[label])),
          ]),
        ]
  return [
    `### ${title}`,
    `${method} \`--only ${name}\`, ${rounds} ${rounds === 1 ? "round" : "rounds"}.`,
    table(rows),
    ...errors.map((error) => `Failed: ${error.split("\n")[0]}`),
  ].join("\n\n")
}
