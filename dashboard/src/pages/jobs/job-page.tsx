import { Ban, RotateCw } from "lucide-react"
import { call } from "../../api/client.ts"
import { useLive } from "../../api/live.ts"
import { useTypeTitle } from "../../api/names.ts"
import { labelOf, useLocalize, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href } from "../../lib/address.ts"
import { Reasons } from "../../reasons/reasons.tsx"
import { sectionText } from "../../shell/text.ts"
import { ActionButton } from "../../ui/actions.tsx"
import { JsonCard } from "../../ui/code.tsx"
import { Card, Facts, Notice, Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { State, toneOf } from "../../ui/state.tsx"
import { Moment } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { ExecutionOfJob } from "../workflows/execution.tsx"
import { workflowText } from "../workflows/text.ts"
import { useCanRetry } from "./bulk-actions.tsx"
import { JobFamily } from "./job-family.tsx"
import { JobGraph } from "./job-graph.tsx"
import { JobSequence } from "./job-sequence.tsx"
import { type JobDetail, JobTimeline } from "./job-timeline.tsx"
import { isUnfinished } from "./states.ts"
import { jobText } from "./text.ts"

export function JobPage({ id }: { id: number }) {
  const titleOf = useTypeTitle()
  const text = useText(jobText)
  const common = useText(commonText)
  const sections = useText(sectionText)
  const localize = useLocalize()
  return (
    <Loaded query={useLive("GET /jobs/:id", { params: { id } })}>
      {(job) => (
        <Page
          title={`${titleOf(job.type)} #${job.id}`}
          badge={<State state={job.state} />}
          subtitle={!job.error && localize(job.summary)}
          back={{ label: sections.jobs, href: href(["jobs"]) }}
          actions={<JobActions job={job} />}
        >
          {job.state !== "succeeded" && <Why job={job} />}
          <JobGraph id={job.id} />
          <div className="with-aside">
            <div className="stack">
              <Card title={text.timeline}>
                <JobTimeline job={job} />
              </Card>
              <JsonCard title={common.payload} value={job.payload} />
              <JsonCard title={common.result} value={job.result} />
              <JsonCard title={text.checkpoint} value={job.checkpoint} />
            </div>
            <div className="stack">
              <JobFacts job={job} />
              {job.sequence !== null && <JobSequence id={job.id} />}
              <JobFamily job={job} />
            </div>
          </div>
        </Page>
      )}
    </Loaded>
  )
}

function JobActions({ job: { id, type, state } }: { job: JobDetail }) {
  const canRetry = useCanRetry()
  const text = useText(jobText)
  const retry = () => call("POST /jobs/:id/retry", { params: { id } }).then(() => ({ message: text.retried(1) }))
  const cancel = () => call("POST /jobs/:id/cancel", { params: { id } }).then(() => ({ message: text.cancelled(1) }))
  return (
    <>
      {canRetry({ type, state }) && (
        <ActionButton label={text.retry} icon={RotateCw} variant="primary" action={retry} />
      )}
      {isUnfinished(state) && <ActionButton label={text.cancel} icon={Ban} action={cancel} />}
    </>
  )
}

function Why({ job: { id, state } }: { job: JobDetail }) {
  const text = useText(jobText)
  const why = useLive("GET /jobs/:id/why", { params: { id } }).data
  // The two answers arrive apart, and an explanation of another state would mislead.
  if (why?.state !== state) return null
  const title = state === "running" ? text.now : isUnfinished(state) ? text.whyWaiting : text.whyEnded
  return (
    <Notice tone={toneOf(state)} title={title}>
      <Reasons reasons={why.reasons} />
    </Notice>
  )
}

function JobFacts({ job }: { job: JobDetail }) {
  const titleOf = useTypeTitle()
  const text = useText(jobText)
  const common = useText(commonText)
  const { workflow } = useText(workflowText)
  const linkTo = (section: string, id: number | null) =>
    id && (
      <a className="link" href={href([section, id])}>
        #{id}
      </a>
    )
  const sameType = (
    <a className="link" href={href(["jobs"], { type: job.type })}>
      {titleOf(job.type)}
    </a>
  )
  return (
    <Card title={common.details}>
      <Facts
        facts={[
          [common.type, sameType],
          [common.tenant, job.tenant && <Tenant id={job.tenant} />],
          [text.schedule, linkTo("schedules", job.scheduleId)],
          [text.batch, linkTo("batches", job.batchId)],
          [workflow, job.type.startsWith("workflow:") && <ExecutionOfJob job={job.id} />],
          [text.slot, job.scheduledFor && <Moment at={job.scheduledFor} />],
          [
            text.trigger,
            job.trigger &&
              [labelOf(text.triggers, job.backfill ? "backfill" : job.trigger), job.triggeredBy]
                .filter(Boolean)
                .join(" · "),
          ],
          [text.attempts, job.attempts],
          [text.priority, job.priority],
          [text.key, job.key],
          [text.user, job.user],
          [text.feature, job.feature],
          [text.found, job.found],
          [common.created, <Moment key="at" at={job.createdAt} />],
          [common.finished, job.finishedAt && <Moment at={job.finishedAt} />],
        ]}
      />
    </Card>
  )
}
