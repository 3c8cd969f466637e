import { Ban, History } from "lucide-react"
import { useState } from "react"
import { call } from "../../api/client.ts"
import { rarely, useLive } from "../../api/live.ts"
import type { Item } from "../../api/routes.ts"
import { Meter } from "../../charts/meter.tsx"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { ActionButton, DialogButton, InvalidInput } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { useExplanation } from "../../ui/explain.ts"
import { Field } from "../../ui/inputs.tsx"
import { Card, Notice } from "../../ui/layout.tsx"
import { backfillText } from "./backfill-text.ts"
import { type Schedule, useSpan } from "./slots.tsx"

type Backfill = Item<"GET /schedules/:id/backfills">

/** The two fields as instants, once both are complete. */
function rangeOf(...typed: [from: string, to: string]) {
  const [from, to] = typed.map((text) => (/^\d{4}-/.test(text) ? new Date(text).toISOString() : undefined))
  return from && to ? { from, to } : undefined
}

export function BackfillButton({ schedule: { id, allowsBackfill } }: { schedule: Schedule }) {
  const text = useText(backfillText)
  const start = async (field: (name: string) => string) => {
    const range = rangeOf(field("from"), field("to"))
    if (range === undefined) throw new InvalidInput(text.badRange)
    if (field("counted") === "") throw new InvalidInput(text.notCounted)
    const body = { ...range, rerun: field("rerun") !== "" }
    return { message: text.started((await call("POST /schedules/:id/backfill", { params: { id }, body })).slots) }
  }
  return (
    allowsBackfill && (
      <DialogButton
        button={{ label: text.backfill, icon: History }}
        title={text.backfill}
        submitLabel={text.backfill}
        action={start}
      >
        <BackfillForm id={id} />
      </DialogButton>
    )
  )
}

/** Counts the slots as the range is typed. The hidden field is there only while the count on screen is this range's. */
function BackfillForm({ id }: { id: number }) {
  const text = useText(backfillText)
  const common = useText(commonText)
  const explain = useExplanation("unreachable")
  const [from, setFrom] = useState("")
  const [to, setTo] = useState("")
  const [rerun, setRerun] = useState(false)
  const range = rangeOf(from, to)
  const { data, error, isPlaceholderData } = useLive(
    "GET /schedules/:id/backfill/count",
    { params: { id }, query: { from: "", to: "", ...range, rerun } },
    { ...rarely, enabled: range !== undefined },
  )
  const counted = range && !isPlaceholderData ? data : undefined
  const time = { type: "datetime-local", required: true }
  return (
    <>
      <p className="muted">{text.hint}</p>
      <div className="row">
        <Field label={common.from} name="from" {...time} onChange={({ target }) => setFrom(target.value)} />
        <Field label={common.to} name="to" {...time} onChange={({ target }) => setTo(target.value)} />
      </div>
      <label className="row">
        <input type="checkbox" name="rerun" onChange={({ target }) => setRerun(target.checked)} />
        {text.rerun}
      </label>
      <div aria-live="polite">
        {counted && (
          <Notice tone="accent" title={text.wouldRun(counted.slots)}>
            {counted.leftOut > 0 && text.leftOut(counted.leftOut)}
          </Notice>
        )}
        {range && error && <Notice tone="bad" title={explain(error)} />}
      </div>
      {counted && <input type="hidden" name="counted" value="yes" />}
    </>
  )
}

const tones = { waiting: "accent", running: "accent", paused: "warn", finished: "good", cancelled: "neutral" } as const

const isUnfinished = ({ state }: Backfill) => state !== "finished" && state !== "cancelled"

/** How many of the latest backfills are shown even when they are over. */
const LATEST_SHOWN = 3

export function BackfillsCard({ backfills }: { backfills: readonly Backfill[] }) {
  const text = useText(backfillText)
  if (backfills.length === 0) return null
  return (
    <Card title={text.backfills}>
      <ul className="stack">
        {backfills
          .filter((backfill, index) => index < LATEST_SHOWN || isUnfinished(backfill))
          .map((backfill) => (
            <BackfillProgress key={backfill.id} backfill={backfill} />
          ))}
      </ul>
    </Card>
  )
}

function BackfillProgress({ backfill }: { backfill: Backfill }) {
  const text = useText(backfillText)
  const format = useFormat()
  const { id, scheduleId, state, slots, done, failed, leftOut, requestedBy } = backfill
  const range = useSpan()(backfill.from, backfill.to)
  const cancel = async () => {
    await call("POST /schedules/:id/backfills/:backfillId/cancel", { params: { id: scheduleId, backfillId: id } })
    return { message: text.cancelled }
  }
  const facts = [
    text.done(format.number(done), format.number(slots)),
    failed > 0 && text.failed(format.number(failed)),
    leftOut > 0 && text.leftOutShort(format.number(leftOut)),
    requestedBy,
  ]
  return (
    <li className="stack tight">
      <div className="row spread">
        <div className="row">
          <strong>{range}</strong>
          <Badge tone={state === "finished" && failed > 0 ? "bad" : tones[state]}>{text.states[state]}</Badge>
        </div>
        {isUnfinished(backfill) && <ActionButton label={text.cancel} icon={Ban} action={cancel} />}
      </div>
      <Meter
        label={range}
        total={slots}
        parts={[
          ["good", done - failed],
          ["bad", failed],
        ]}
      />
      <span className="muted small">{facts.filter(Boolean).join(" · ")}</span>
    </li>
  )
}
