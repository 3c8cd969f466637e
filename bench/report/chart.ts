import { contenderNames, contenders } from "../contenders/names.ts"
import { medianOf, type Results } from "../results.ts"
import { formatNumber } from "./tables.ts"

const drain = { label: "drain (jobs/s)", order: -1 }

const panels = [
  { title: "100,000 empty jobs, jobs a second", scenario: "drain", ...drain },
  { title: "5,000 empty jobs, jobs a second", scenario: "short", ...drain },
  { title: "Payloads of 10 KB, jobs a second", scenario: "payload-10kb", ...drain },
  { title: "Bulk enqueue, jobs a second", scenario: "drain", label: "bulk enqueue (jobs/s)", order: -1 },
  {
    title: "Enqueue to start, median ms (shorter is better)",
    scenario: "single",
    label: "enqueue to start, median (ms)",
    order: 1,
  },
]

const [width, barsLeft, longestBar, rowHeight] = [760, 240, 440, 22]

/** Bars of the headline medians, as an SVG that reads on light and dark pages. */
export function chart(results: Results): string {
  const parts: string[] = []
  let y = 0
  let note = ""
  for (const { title, scenario, label, order } of panels) {
    const bars = contenderNames
      .map((name) => ({ name, value: medianOf(results, scenario, name, label) }))
      .filter(({ value }) => Number.isFinite(value))
      .toSorted((a, b) => (a.value - b.value) * order)
    if (bars.length === 0) continue
    parts.push(`<text x="20" y="${(y += 34)}" font-size="15" font-weight="600">${title}</text>`)
    y += 4
    for (const { name, value } of bars) {
      const length = Math.max(1, Math.round((value / Math.max(...bars.map((bar) => bar.value))) * longestBar))
      const colour = name === "cronqueue" ? "#2563eb" : contenders[name].rival ? "#64748b" : "#cbd5e1"
      const weight = name === "cronqueue" ? ` font-weight="600"` : ""
      if (name !== "cronqueue" && !contenders[name].rival) note = "Pale bars are references, not PostgreSQL queues. "
      y += rowHeight
      parts.push(
        `<text x="${barsLeft - 10}" y="${y}" text-anchor="end"${weight}>${contenders[name].label}</text>`,
        `<rect x="${barsLeft}" y="${y - 12}" width="${length}" height="15" rx="2" fill="${colour}"/>`,
        `<text x="${barsLeft + length + 6}" y="${y}"${weight}>${formatNumber(value)}</text>`,
      )
    }
  }
  parts.push(`<text x="20" y="${(y += 32)}" font-size="12" fill="#475569">${note}${results.setting.machine}.</text>`)
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${y + 18}" width="${width}" font-family="system-ui, sans-serif" font-size="13" fill="#0f172a">`,
    `<title>cronqueue beside other queues</title>`,
    `<rect width="100%" height="100%" rx="8" fill="#ffffff"/>`,
    ...parts,
    "</svg>\n",
  ].join("\n")
}
