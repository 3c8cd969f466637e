import { useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href } from "../../lib/address.ts"
import { Reasons } from "../../reasons/reasons.tsx"
import { sectionText } from "../../shell/text.ts"
import { JsonCard } from "../../ui/code.tsx"
import { Card, Facts, Notice, Page } from "../../ui/layout.tsx"
import { Loaded } from "../../ui/loaded.tsx"
import { toneOf } from "../../ui/state.tsx"
import { Moment } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { jobText } from "../jobs/text.ts"
import { ExecutionActions } from "./actions.tsx"
import { type Execution, ExecutionLink, ExecutionState } from "./execution.tsx"
import { Steps } from "./steps.tsx"
import { workflowText } from "./text.ts"

export function ExecutionPage({ id }: { id: string }) {
  const common = useText(commonText)
  const sections = useText(sectionText)
  return (
    <Loaded query={useLive("GET /workflows/:id", { params: { id } })}>
      {(execution) => (
        <Page
          title={execution.workflow}
          badge={<ExecutionState execution={execution} />}
          subtitle={execution.id}
          back={{ label: sections.workflows, href: href(["workflows"]) }}
          actions={<ExecutionActions execution={execution} />}
        >
          {execution.state !== "succeeded" && <Why execution={execution} />}
          <div className="with-aside">
            <div className="stack">
              <Steps execution={execution} />
            </div>
            <div className="stack">
              <ExecutionFacts execution={execution} />
              <JsonCard title={common.payload} value={execution.payload} />
              <JsonCard title={common.result} value={execution.result} />
            </div>
          </div>
        </Page>
      )}
    </Loaded>
  )
}

function Why({ execution: { id, state } }: { execution: Execution }) {
  const text = useText(jobText)
  const why = useLive("GET /workflows/:id/why", { params: { id } }).data
  // The two answers arrive apart, and an explanation of another state would mislead.
  if (why?.state !== state) return null
  return (
    <Notice
      tone={toneOf(state)}
      title={state === "running" ? text.now : state === "waiting" ? text.whyWaiting : text.whyEnded}
    >
      <Reasons reasons={why.reasons} />
    </Notice>
  )
}

function ExecutionFacts({ execution }: { execution: Execution }) {
  const { workflow, tenant, parentId, jobId, createdAt, finishedAt } = execution
  const text = useText(workflowText)
  const common = useText(commonText)
  const linkTo = (target: string, label: string) => (
    <a className="link" href={target}>
      {label}
    </a>
  )
  return (
    <Card title={common.details}>
      <Facts
        facts={[
          [text.workflow, linkTo(href(["workflows"], { workflow }), workflow)],
          [common.tenant, tenant && <Tenant id={tenant} />],
          [text.parent, parentId && <ExecutionLink id={parentId} />],
          [text.runs, linkTo(href(["jobs", jobId]), common.job(jobId))],
          [common.created, <Moment key="at" at={createdAt} />],
          [common.finished, finishedAt && <Moment at={finishedAt} />],
        ]}
      />
    </Card>
  )
}
