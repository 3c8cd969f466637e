import { contenderNames, contenders } from "../contenders/names.ts"
import { medianOf, type Results } from "../results.ts"
import { formatNumber } from "./tables.ts"

const panels = [
  { title: "Drain, jobs a second", scenarios: ["drain", "drain-slower"], label: "drain (jobs/s)", order: -1 },
  { title: "Bulk enqueue, jobs a second", scenarios: ["drain"], label: "bulk enqueue (jobs/s)", order: -1 },
  {
    title: "Single enqueues from 32 callers, jobs a second",
    scenarios: ["single"],
    label: "enqueues from 32 callers (jobs/s)",
    order: -1,
  },
  {
    title: "Enqueue to start, median ms (shorter is better)",
    scenarios: ["single"],
    label: "enqueue to start, median (ms)",
    order: 1,
  },
]

const [width, barsLeft, longestBar, rowHeight] = [760, 220, 460, 22]

/** Bars of the headline medians, as an SVG that reads on light and dark pages. */
export function chart(results: Results): string {
  const parts: string[] = []
  let y = 0
  for (const { title, scenarios, label, order } of panels) {
    const bars = contenderNames
      .flatMap((name) => scenarios.map((scenario) => ({ name, value: medianOf(results, scenario, name, label) })))
      .filter(({ value }) => Number.isFinite(value))
      .toSorted((a, b) => (a.value - b.value) * order)
    if (bars.length === 0) continue
    parts.push(`<text x="20" y="${(y += 34)}" font-size="15" font-weight="600">${title}</text>`)
    y += 4
    for (const { name, value } of bars) {
      const length = Math.max(1, Math.round((value / Math.max(...bars.map((bar) => bar.value))) * longestBar))
      const colour = name === "cronqueue" ? "#2563eb" : contenders[name].rival ? "#64748b" : "#cbd5e1"
      const weight = name === "cronqueue" ? ` font-weight="600"` : ""
      y += rowHeight
      parts.push(
        `<text x="${barsLeft - 10}" y="${y}" text-anchor="end"${weight}>${contenders[name].label}</text>`,
        `<rect x="${barsLeft}" y="${y - 12}" width="${length}" height="15" rx="2" fill="${colour}"/>`,
        `<text x="${barsLeft + length + 6}" y="${y}"${weight}>${formatNumber(value)}</text>`,
      )
    }
  }
  parts.push(
    `<text x="20" y="${(y += 32)}" font-size="12" fill="#475569">Pale bars are references, not PostgreSQL queues. ${results.setting.machine}.</text>`,
  )
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${y + 18}" width="${width}" font-family="system-ui, sans-serif" font-size="13" fill="#0f172a">`,
    `<title>cronqueue beside other queues</title>`,
    `<rect width="100%" height="100%" rx="8" fill="#ffffff"/>`,
    ...parts,
    "</svg>\n",
  ].join("\n")
}
