import { useEffect, useRef } from "react"
import { useLive } from "../../api/live.ts"
import { useTypeTitle } from "../../api/names.ts"
import { useText } from "../../i18n/catalog.ts"
import { href } from "../../lib/address.ts"
import { Card } from "../../ui/layout.tsx"
import { State, toneOf } from "../../ui/state.tsx"
import { box, layOut } from "./graph-layout.ts"
import { orderText } from "./order-text.ts"

interface Corner {
  readonly x: number
  readonly y: number
}

/** An S across the gap between two columns. */
const bend = (x: number, fromY: number, toY: number) =>
  `C${x + box.gapX / 2} ${fromY} ${x + box.gapX / 2} ${toY} ${x + box.gapX} ${toY}`

/** From a parent's box to its dependant's. A link that skips a column runs between the rows, clear of the boxes. */
const curve = (from: Corner, to: Corner) => {
  const [startX, lastGapX] = [from.x + box.width, to.x - box.gapX]
  const [startY, endY] = [from.y + box.height / 2, to.y + box.height / 2]
  if (startX === lastGapX) return `M${startX} ${startY} ${bend(startX, startY, endY)}`
  const gutterY = Math.min(from.y, to.y) + box.height + box.gapY / 2
  return `M${startX} ${startY} ${bend(startX, startY, gutterY)} H${lastGapX} ${bend(lastGapX, gutterY, endY)}`
}

/** The jobs that this one waits for and that wait for it, from left to right in the order in which they run. */
export function JobGraph({ id }: { id: number }) {
  const titleOf = useTypeTitle()
  const text = useText(orderText)
  const graph = useLive("GET /jobs/:id/graph", { params: { id } }).data
  const frame = useRef<HTMLDivElement>(null)
  const corners = layOut(graph?.jobs ?? [])
  const { x, y } = corners.get(id) ?? {}
  useEffect(() => {
    const { current } = frame
    if (current === null || x === undefined || y === undefined) return
    current.scrollTo(x + (box.width - current.clientWidth) / 2, y + (box.height - current.clientHeight) / 2)
  }, [x, y, corners.size])
  if (graph === undefined || graph.jobs.length < 2) return null

  const cornerOf = (job: number) => corners.get(job) ?? { x: 0, y: 0 }
  const width = Math.max(...[...corners.values()].map((corner) => corner.x)) + box.width
  const height = Math.max(...[...corners.values()].map((corner) => corner.y)) + box.height + box.gapY
  return (
    <Card
      title={text.graph}
      aside={graph.cut && <span className="muted small">{text.nearest(graph.jobs.length)}</span>}
      flush
    >
      <div className="graph" ref={frame}>
        <div style={{ width, height }}>
          <svg width={width} height={height} aria-hidden>
            {graph.jobs.flatMap((job) =>
              job.after.map((parent) => (
                <path
                  key={`${parent} ${job.id}`}
                  d={curve(cornerOf(parent), cornerOf(job.id))}
                  data-own={parent === id || job.id === id || undefined}
                />
              )),
            )}
          </svg>
          {graph.jobs.map((job) => (
            <a
              key={job.id}
              href={href(["jobs", job.id])}
              title={
                job.after.length > 0
                  ? `${titleOf(job.type)} · ${text.runsAfter(job.after.join(", "))}`
                  : titleOf(job.type)
              }
              aria-current={job.id === id || undefined}
              data-tone={toneOf(job.state)}
              style={{ left: cornerOf(job.id).x, top: cornerOf(job.id).y, width: box.width, height: box.height }}
            >
              <span className="name">
                <strong>{titleOf(job.type)}</strong> <span className="muted">#{job.id}</span>
              </span>
              <State state={job.state} />
            </a>
          ))}
        </div>
      </div>
    </Card>
  )
}
