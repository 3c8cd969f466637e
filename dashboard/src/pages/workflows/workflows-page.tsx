import { Search, Workflow } from "lucide-react"
import { useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href, oneOf, useAddress } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { Empty, EmptyList } from "../../ui/empty.tsx"
import { ChoiceFilter, Filter } from "../../ui/inputs.tsx"
import { Page, TwoLines } from "../../ui/layout.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { stateText } from "../../ui/state.tsx"
import { Table } from "../../ui/table.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { TenantFilter } from "../jobs/filters.tsx"
import { jobText } from "../jobs/text.ts"
import { StartButton, useWorkflowTypes } from "./actions.tsx"
import { ExecutionState, type ExecutionSummary, shortId } from "./execution.tsx"
import { workflowText } from "./text.ts"

const filterStates = ["running", "waiting", "succeeded", "failed", "cancelled"] as const

export function WorkflowsPage() {
  const text = useText(workflowText)
  const common = useText(commonText)
  const { searchHint } = useText(jobText)
  const title = useText(sectionText).workflows
  const { workflow, tenant, state, search, cursor } = useAddress().query
  const executions = useLive("GET /workflows", {
    query: { state: oneOf(filterStates, state), workflow, tenant, search, cursor },
  })
  return (
    <Page title={title} subtitle={text.subtitle} actions={<StartButton />}>
      <div className="row" role="search">
        <Filter name="workflow" label={text.workflow} suggestions={useWorkflowTypes().map(({ name }) => name)} />
        <TenantFilter />
        <Filter name="search" label={searchHint} />
        <ChoiceFilter name="state" label={common.state} choices={filterStates} labels={useText(stateText)} />
      </div>
      <PagedCard
        query={executions}
        empty={
          executions.data?.nextCursor ? (
            <Empty icon={Search} title={text.searchGoesOn} hint={text.searchGoesOnHint} />
          ) : (
            <EmptyList
              icon={Workflow}
              title={text.empty}
              hint={text.emptyHint}
              example="cronqueue workflows start NAME --payload '{}'"
            />
          )
        }
      >
        {(items) => (
          <Table
            label={title}
            rows={items}
            rowKey={({ id }) => id}
            columns={[
              {
                name: text.workflow,
                kind: "main",
                cell: ({ id, workflow, error, payloadPreview }) => (
                  <TwoLines below={error ?? payloadPreview}>
                    <a href={href(["workflows", id])}>
                      <strong>{workflow}</strong> <span className="muted">{shortId(id)}</span>
                    </a>
                  </TwoLines>
                ),
              },
              { name: common.tenant, kind: "text", cell: ({ tenant }) => tenant && <Tenant id={tenant} /> },
              { name: common.state, unlabelled: true, cell: (execution) => <ExecutionState execution={execution} /> },
              {
                name: text.waitsFor,
                kind: "text",
                cell: ({ waitingFor }) => waitingFor.length > 0 && <Waits waits={waitingFor} />,
              },
              {
                name: common.created,
                kind: "number",
                unlabelled: true,
                cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
              },
            ]}
          />
        )}
      </PagedCard>
    </Page>
  )
}

/** The children of a fan-out all have one name, and share a line. */
function Waits({ waits }: { waits: ExecutionSummary["waitingFor"] }) {
  const { kinds } = useText(workflowText)
  const distinct = new Map(waits.map((wait) => [`${wait.kind} ${wait.name}`, wait]))
  return (
    <div>
      {[...distinct].slice(0, 3).map(([key, { kind, name, dueAt }]) => (
        <div key={key}>
          <span className="muted">{kinds[kind]}</span> {name}{" "}
          {dueAt && (
            <span className="muted small">
              <RelativeTime at={dueAt} />
            </span>
          )}
        </div>
      ))}
    </div>
  )
}
