import { useState } from "react"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { useNow } from "../../lib/clock.ts"
import { Button } from "../../ui/button.tsx"
import { Json } from "../../ui/code.tsx"
import { Card } from "../../ui/layout.tsx"
import { State, toneOf } from "../../ui/state.tsx"
import { Table } from "../../ui/table.tsx"
import { Moment, RelativeTime } from "../../ui/time.tsx"
import { type Execution, ExecutionLink } from "./execution.tsx"
import { workflowText } from "./text.ts"

type Step = Execution["steps"][number]

/** The latest steps are shown, since that is where a long execution stands. */
const STEPS_AT_FIRST = 200

/** When a step began and ended, in milliseconds. One that is open lasts until now, and an abandoned one is a point. */
function spanOf({ startedAt, finishedAt, state }: Step, now: number) {
  const from = new Date(startedAt ?? finishedAt ?? now).getTime()
  return { from, to: finishedAt ? Date.parse(finishedAt) : state === "abandoned" ? from : now }
}

/** An execution's steps, each with a bar on one time axis. */
export function Steps({ execution: { steps, createdAt, finishedAt } }: { execution: Execution }) {
  const text = useText(workflowText)
  const common = useText(commonText)
  const format = useFormat()
  const now = useNow()
  const [showsAll, setShowsAll] = useState(false)
  if (steps.length === 0) return <Card title={text.steps}>{text.noSteps}</Card>

  const end = finishedAt ? Date.parse(finishedAt) : now
  const start = Date.parse(createdAt)
  const rows = steps.map((step, place) => ({ step, place, ...spanOf(step, end) }))
  const share = (at: number) => `${Math.min(1, Math.max(0, (at - start) / Math.max(1, end - start))) * 100}%`
  const isCut = !showsAll && steps.length > STEPS_AT_FIRST
  return (
    <Card
      title={text.steps}
      aside={
        isCut && <Button label={text.showAllSteps(format.number(steps.length))} onClick={() => setShowsAll(true)} />
      }
      flush
    >
      <Table
        label={text.steps}
        rows={isCut ? rows.slice(-STEPS_AT_FIRST) : rows}
        rowKey={({ place }) => place}
        columns={[
          { name: text.step, kind: "main", cell: ({ step }) => <StepName step={step} /> },
          { name: common.state, unlabelled: true, cell: ({ step }) => <State state={step.state} /> },
          {
            name: text.timeline,
            kind: "bar",
            cell: ({ step, from, to }) => (
              <div className="span" data-tone={toneOf(step.state)} title={format.momentWithZone(from)}>
                <span style={{ left: share(from), right: `calc(100% - ${share(to)})` }} />
              </div>
            ),
          },
          {
            name: text.took,
            kind: "number",
            cell: ({ step, from, to }) => step.startedAt && step.state !== "abandoned" && format.duration(to - from),
          },
        ]}
      />
    </Card>
  )
}

function StepName({
  step: { kind, name, attempt, state, startedAt, finishedAt, dueAt, childId, error, result },
}: {
  step: Step
}) {
  const text = useText(workflowText)
  const common = useText(commonText)
  const at = startedAt ?? finishedAt
  return (
    <div>
      <div>
        <strong>{name}</strong> {childId && <ExecutionLink id={childId} />}{" "}
        {dueAt && state === "waiting" && <RelativeTime at={dueAt} />}
      </div>
      <div className="muted small">
        {text.kinds[kind]}
        {attempt > 1 && ` · ${text.attempt(attempt)}`}
        {at && " · "}
        {at && <Moment at={at} />}
      </div>
      {error && (
        <div className="toned small" data-tone="bad">
          {error}
        </div>
      )}
      {result !== null && (
        <details className="small">
          <summary>{common.result}</summary>
          <Json value={result} />
        </details>
      )}
    </div>
  )
}
