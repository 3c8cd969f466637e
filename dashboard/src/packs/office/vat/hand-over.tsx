import { Download, PackageOpen } from "lucide-react"
import { useState } from "react"
import { call, download } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import type { Answer } from "../../../api/routes.ts"
import { Meter } from "../../../charts/meter.tsx"
import { useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { locale } from "../../../lib/preferences.ts"
import { ActionButton, RequestButton } from "../../../ui/actions.tsx"
import { Segments } from "../../../ui/button.tsx"
import { Card, TwoLines } from "../../../ui/layout.tsx"
import { State } from "../../../ui/state.tsx"
import { vatText } from "./text.ts"

const fileName = (company: string, { from, to }: { from?: string | null; to?: string | null }) =>
  `${[company, from, to].filter(Boolean).join("_")}.zip`

export function HandOver({ company, from, to }: { company: string; from: string; to: string }) {
  const text = useText(vatText).handOver
  const [span, setSpan] = useState<"period" | "all">("period")
  const params = { company }
  const prepared = useLive("GET /companies/:company/hand-over", { params }, { everyMs: 4000 }).data
  const request = () => ({ ...(span === "period" && { from, to }), language: locale.get() })
  const save = () =>
    download("GET /companies/:company/export.zip", { params, query: request() }, fileName(company, request()))
  const prepare = async () => {
    await call("POST /companies/:company/hand-over", { params, body: request() })
  }
  const spans = (["period", "all"] as const).map((value) => ({ value, label: text.spans[value] }))
  return (
    <Card title={text.title}>
      <div className="stack">
        <p className="muted">{text.hint}</p>
        <div className="row">
          <Segments label={text.span} value={span} options={spans} onChange={setSpan} />
          <RequestButton label={text.download} icon={Download} variant="primary" action={save} />
          <ActionButton label={text.prepare} icon={PackageOpen} action={prepare} />
        </div>
        {prepared && <Prepared company={company} prepared={prepared} />}
      </div>
    </Card>
  )
}

type PreparedHandOver = NonNullable<Answer<"GET /companies/:company/hand-over">>

function Prepared({ company, prepared }: { company: string; prepared: PreparedHandOver }) {
  const text = useText(vatText).handOver
  const common = useText(commonText)
  const format = useFormat()
  const { from, to, bytes, jobId, keptUntil } = prepared
  const job = useLive("GET /jobs/:id", { params: { id: jobId } }, { enabled: bytes === null }).data
  const days = [from, to].map((day) => day && format.calendarDate(day)).join(" – ")
  const name = text.prepared((from ?? to) ? days : text.spans.all)
  const save = () =>
    download("GET /companies/:company/hand-over.zip", { params: { company } }, fileName(company, prepared))
  if (bytes !== null) {
    const size = `${format.number(Math.max(0.1, bytes / 2 ** 20))} MB`
    return (
      <div className="row spread">
        <TwoLines below={text.keptUntil(size, format.dayAndClock(keptUntil))}>{name}</TwoLines>
        <RequestButton label={text.downloadPrepared} icon={Download} action={save} />
      </div>
    )
  }
  return (
    <div className="stack tight">
      <div className="row">
        {name} {job && <State state={job.state} />}
        <a className="link push" href={href(["jobs", jobId])}>
          {common.openJob}
        </a>
      </div>
      {job?.progress?.total !== undefined && (
        <Meter label={name} total={job.progress.total} parts={[["busy", job.progress.done]]} />
      )}
    </div>
  )
}
