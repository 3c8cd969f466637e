import { StepForward } from "lucide-react"
import { call } from "../../api/client.ts"
import { useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { useFormat } from "../../i18n/format.ts"
import { DialogButton } from "../../ui/actions.tsx"
import { Badge } from "../../ui/badge.tsx"
import { Card } from "../../ui/layout.tsx"
import { State } from "../../ui/state.tsx"
import { JobLink } from "./job-table.tsx"
import { orderText } from "./order-text.ts"

/** The front of a job's sequence, and the job's place in it. */
export function JobSequence({ id }: { id: number }) {
  const text = useText(orderText)
  const format = useFormat()
  const sequence = useLive("GET /jobs/:id/sequence", { params: { id } }).data
  if (sequence === undefined) return null
  const { name, place, length, cut, haltedBy, jobs } = sequence
  const total = `${format.number(length)}${cut ? "+" : ""}`
  const resume = () =>
    call("POST /jobs/:id/sequence/resume", { params: { id } }).then(() => ({ message: text.resumed }))
  return (
    <Card title={text.sequence} aside={haltedBy !== null && <Badge tone="bad">{text.halted}</Badge>}>
      <div className="stack tight">
        <p>
          <strong>{name}</strong>{" "}
          <span className="muted">
            {place !== null ? text.place(format.number(place), total) : length > 0 ? text.inLine(total) : text.empty}
          </span>
        </p>
        <ol className="family sequence">
          {jobs.map((job, index) => (
            <li
              key={job.id}
              aria-current={job.id === id || undefined}
              data-after-gap={job.place > (jobs[index - 1]?.place ?? 0) + 1 || undefined}
            >
              <div className="row spread">
                <span>
                  <span className="muted">{format.number(job.place)}.</span> <JobLink job={job} />
                </span>
                <State state={job.state} />
              </div>
            </li>
          ))}
        </ol>
        {haltedBy !== null && (
          <DialogButton
            button={{ label: text.resume, icon: StepForward }}
            title={text.resume}
            submitLabel={text.goOn}
            action={resume}
          >
            <p>{text.resumeWarning(haltedBy)}</p>
          </DialogButton>
        )}
      </div>
    </Card>
  )
}
