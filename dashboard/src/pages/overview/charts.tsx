import type { ReactNode } from "react"
import { slowly, useLive } from "../../api/live.ts"
import { useTypeTitle } from "../../api/names.ts"
import type { Answer } from "../../api/routes.ts"
import { Legend, type Series, TimeChart } from "../../charts/time-chart.tsx"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { oneOf, replaceQuery, useAddress } from "../../lib/address.ts"
import { Segments } from "../../ui/button.tsx"
import { Card } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { stateText } from "../../ui/state.tsx"
import { useJobTypes } from "../jobs/filters.tsx"
import { overviewText } from "./text.ts"

type Point = Answer<"GET /overview/chart">["points"][number]

const ranges = ["1h", "24h", "7d"] as const

function useChartQuery() {
  const { query } = useAddress()
  return { range: oneOf(ranges, query.range) ?? "1h", type: query.type }
}

export function ChartControls() {
  const titleOf = useTypeTitle()
  const text = useText(overviewText)
  const common = useText(commonText)
  const { range, type = "" } = useChartQuery()
  return (
    <>
      <select
        className="input fitted"
        aria-label={common.type}
        value={type}
        onChange={({ target }) => replaceQuery({ type: target.value })}
      >
        <option value="">{text.allTypes}</option>
        {useJobTypes().map((name) => (
          <option key={name} value={name}>
            {titleOf(name)}
          </option>
        ))}
      </select>
      <Segments
        label={text.range}
        value={range}
        options={ranges.map((value) => ({ value, label: text.ranges[value] }))}
        onChange={(value) => replaceQuery({ range: value })}
      />
    </>
  )
}

export function Charts() {
  return (
    <Loaded query={useLive("GET /overview/chart", { query: useChartQuery() }, slowly)}>
      {({ points }) => <ChartCards points={points} />}
    </Loaded>
  )
}

const runsIn = ({ succeeded, failed, retried }: Point) => succeeded + failed + retried

function ChartCards({ points }: { points: readonly Point[] }) {
  const text = useText(overviewText)
  const states = useText(stateText)
  const format = useFormat()
  const times = points.map(({ at }) => at)
  const valuesOf = (field: Exclude<keyof Point, "at">) => points.map((point) => point[field] ?? 0)
  const sum = (valueOf: (point: Point) => number) => points.reduce((total, point) => total + valueOf(point), 0)
  const runs = Math.max(1, sum(runsIn))
  const failures = sum(({ failed, retried }) => failed + retried)

  const card = (
    title: string,
    figure: string,
    note: string,
    measure: "count" | "duration",
    series: Series[],
  ): ReactNode => (
    <Card title={title} aside={series.length > 1 && <Legend items={series} />}>
      <p className="headline">
        <span className="figure">{figure}</span> <span className="muted small">{note}</span>
      </p>
      <TimeChart label={title} times={times} measure={measure} series={series} />
    </Card>
  )
  return (
    <div className="columns">
      {card(text.throughput, format.number(sum(({ succeeded }) => succeeded)), text.succeeded, "count", [
        { label: states.succeeded, tone: "good", values: valuesOf("succeeded") },
      ])}
      {card(
        text.failures,
        format.number(failures),
        text.failedShare(format.percent(Math.round((1000 * failures) / runs) / 1000)),
        "count",
        [
          { label: states.failed, tone: "bad", values: valuesOf("failed") },
          { label: states.retried, tone: "warn", values: valuesOf("retried") },
        ],
      )}
      {card(
        text.wait,
        format.duration(sum((point) => (point.waitMs ?? 0) * runsIn(point)) / runs),
        text.meanWait,
        "duration",
        [
          { label: text.wait, tone: "accent", values: valuesOf("waitMs") },
          { label: text.runTime, tone: "neutral", values: valuesOf("runMs") },
        ],
      )}
    </div>
  )
}
