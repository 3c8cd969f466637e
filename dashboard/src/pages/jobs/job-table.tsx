import { useTypeTitle } from "../../api/names.ts"
import { stringifyExact } from "../../../../src/domain/json/exact.ts"
import { labelOf, useLocalize, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { millisBetween, useFormat } from "../../i18n/format.ts"
import { href } from "../../lib/address.ts"
import { TwoLines } from "../../ui/layout.tsx"
import { State } from "../../ui/state.tsx"
import { type Column, Table } from "../../ui/table.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import type { Job } from "./states.ts"
import { jobText } from "./text.ts"

export function JobLink({ job }: { job: Pick<Job, "id" | "type"> }) {
  const titleOf = useTypeTitle()
  return (
    <a href={href(["jobs", job.id])}>
      <strong>{titleOf(job.type)}</strong> <span className="muted">#{job.id}</span>
    </a>
  )
}

const previewOf = (payload: Job["payload"]) => {
  const json = stringifyExact(payload)
  return json === "null" || json === "{}" ? undefined : <code>{json.length > 90 ? `${json.slice(0, 90)}…` : json}</code>
}

export function JobTable({
  jobs,
  select,
  hideTenant,
}: {
  jobs: readonly Job[]
  select?: Column<Job>
  hideTenant?: boolean
}) {
  const text = useText(jobText)
  const common = useText(commonText)
  const format = useFormat()
  const localize = useLocalize()
  const noteOn = ({ error, localizedError, summary, payload }: Job) =>
    error ? (
      <span className="toned" data-tone="bad">
        {localize(localizedError ?? error)}
      </span>
    ) : (
      localize(summary) || previewOf(payload)
    )
  const slotOf = ({ scheduledFor, trigger, backfill }: Job) =>
    scheduledFor &&
    trigger && (
      <div className="muted small">
        {labelOf(text.triggerNames, backfill ? "backfill" : trigger)} · {format.dayAndClock(scheduledFor)}
      </div>
    )
  return (
    <Table
      label={text.job}
      rows={jobs}
      rowKey={({ id }) => id}
      columns={[
        select ?? false,
        {
          name: text.job,
          kind: "main",
          cell: (job) => (
            <TwoLines below={noteOn(job)}>
              <JobLink job={job} />
              {slotOf(job)}
            </TwoLines>
          ),
        },
        { name: common.state, unlabelled: true, cell: ({ state }) => <State state={state} /> },
        !hideTenant &&
          jobs.some(({ tenant }) => tenant) && {
            name: common.tenant,
            kind: "text",
            unlabelled: true,
            cell: ({ tenant }) => tenant && <Tenant id={tenant} />,
          },
        { name: text.attempts, kind: "number", cell: ({ attempts }) => attempts || null },
        {
          name: text.took,
          kind: "number",
          cell: ({ startedAt, finishedAt }) =>
            startedAt && finishedAt && format.duration(millisBetween(startedAt, finishedAt)),
        },
        {
          name: text.when,
          kind: "number",
          unlabelled: true,
          cell: (job) => <RelativeTime at={job.finishedAt ?? job.startedAt ?? job.runAt} />,
        },
      ]}
    />
  )
}
