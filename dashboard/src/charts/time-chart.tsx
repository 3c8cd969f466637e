import { type KeyboardEvent, type PointerEvent, useState } from "react"
import { DAY, millisBetween, useFormat } from "../i18n/format.ts"
import { Dot, type Tone } from "../ui/badge.tsx"
import { areaPath, barsPath, HEIGHT, linePath, roundUp, roundUpDuration } from "./scale.ts"

export interface Series {
  readonly label: string
  readonly tone: Tone
  readonly values: readonly number[]
}

interface Props {
  readonly label: string
  readonly times: readonly string[]
  readonly series: readonly Series[]
  /** Counts are stacked bars; durations are lines. */
  readonly measure: "count" | "duration"
}

/** Values over time. The pointer or the arrow keys pick a moment to read. */
export function TimeChart({ label, times, series, measure }: Props) {
  const format = useFormat()
  const [picked, setPicked] = useState<number>()
  const last = times.length - 1
  const stacked = (count: number) =>
    times.map((_, index) => series.slice(0, count).reduce((sum, { values }) => sum + (values[index] ?? 0), 0))
  const top =
    measure === "count"
      ? roundUp(Math.max(0, ...stacked(series.length)))
      : roundUpDuration(Math.max(0, ...series.flatMap(({ values }) => values)))
  const axisValue = measure === "count" ? format.compact : format.duration
  const exactValue = measure === "count" ? format.number : format.duration
  const axisTime = millisBetween(times[0] ?? 0, times[last] ?? 0) > 2 * DAY ? format.day : format.clock

  const pick = (index: number) => setPicked(Math.min(last, Math.max(0, index)))
  const onPointer = ({ clientX, currentTarget }: PointerEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect()
    pick(Math.floor(((clientX - left) / width) * times.length))
  }
  const onKeyDown = ({ key }: KeyboardEvent) => {
    if (key === "ArrowLeft") pick((picked ?? last) - 1)
    if (key === "ArrowRight") pick((picked ?? last) + 1)
  }

  const shown = picked ?? last
  const shownTime = format.dayAndClock(times[shown] ?? 0)
  const readings = series.map(({ label, tone, values }) => ({
    tone,
    text: `${label}: ${exactValue(values[shown] ?? 0)}`,
  }))

  return (
    <div className="chart">
      <div className="chart-values" aria-hidden>
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{value === 0 ? 0 : axisValue(value)}</span>
        ))}
      </div>
      <div
        className="chart-plot"
        role="slider"
        tabIndex={0}
        aria-label={label}
        aria-valuemax={last}
        aria-valuenow={shown}
        aria-valuetext={[shownTime, ...readings.map(({ text }) => text)].join(", ")}
        onPointerDown={onPointer}
        onPointerMove={onPointer}
        onPointerLeave={({ pointerType }) => pointerType === "mouse" && setPicked(undefined)}
        onKeyDown={onKeyDown}
        onFocus={() => pick(shown)}
        onBlur={() => setPicked(undefined)}
      >
        <svg viewBox={`0 0 ${times.length} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden>
          <path className="chart-grid" d={[0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${times.length}`).join("")} />
          {series.map(({ label, tone, values }, index) => (
            <g key={label} data-tone={tone}>
              {measure === "count" ? (
                <path className="chart-bar" d={barsPath(values, stacked(index), top)} />
              ) : (
                <Line values={values} top={top} />
              )}
            </g>
          ))}
          {picked !== undefined && <rect className="chart-cursor" x={picked} width={1} height={HEIGHT} />}
        </svg>
        {picked !== undefined && (
          <div className="chart-reading" data-side={picked < last / 2 ? "right" : "left"}>
            <strong>{shownTime}</strong>
            {readings.map(({ tone, text }) => (
              <div key={text}>
                <Dot tone={tone} /> {text}
              </div>
            ))}
          </div>
        )}
      </div>
      <div className="chart-times" aria-hidden>
        {[0, 1, 2, 3].map((third) => (
          <span key={third}>{axisTime(times[Math.round((last * third) / 3)] ?? 0)}</span>
        ))}
      </div>
    </div>
  )
}

function Line({ values, top }: { values: readonly number[]; top: number }) {
  return (
    <>
      <path className="chart-area" d={areaPath(values, top)} />
      <path className="chart-line" d={linePath(values, top)} />
    </>
  )
}

export function Legend({ items }: { items: readonly { label: string; tone: Tone }[] }) {
  return (
    <ul className="row legend">
      {items.map(({ label, tone }) => (
        <li key={label}>
          <Dot tone={tone} />
          {label}
        </li>
      ))}
    </ul>
  )
}
