import { Layers } from "lucide-react"
import { useLive } from "../../api/live.ts"
import { useLocalize, useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { useFormat } from "../../i18n/format.ts"
import { href, oneOf, useAddress } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { EmptyList } from "../../ui/empty.tsx"
import { ChoiceFilter } from "../../ui/inputs.tsx"
import { Page, TwoLines } from "../../ui/layout.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { State, stateText } from "../../ui/state.tsx"
import { Table } from "../../ui/table.tsx"
import { RelativeTime } from "../../ui/time.tsx"
import { Tenant } from "../../ui/tenant.tsx"
import { BatchProgress } from "./batch-progress.tsx"
import { batchText } from "./text.ts"

const filterStates = ["running", "succeeded", "failed"] as const

export function BatchesPage() {
  const localize = useLocalize()
  const text = useText(batchText)
  const common = useText(commonText)
  const states = useText(stateText)
  const title = useText(sectionText).batches
  const format = useFormat()
  const { query } = useAddress()
  const batches = useLive("GET /batches", { query: { state: oneOf(filterStates, query.state), cursor: query.cursor } })
  return (
    <Page
      title={title}
      subtitle={text.subtitle}
      actions={<ChoiceFilter name="state" label={common.state} choices={filterStates} labels={states} />}
    >
      <PagedCard
        query={batches}
        empty={
          <EmptyList icon={Layers} title={text.empty} hint={text.emptyHint} example="cronqueue batches create --help" />
        }
      >
        {(items) => (
          <Table
            label={title}
            rows={items}
            rowKey={({ id }) => id}
            columns={[
              {
                name: common.name,
                kind: "main",
                cell: ({ id, name, tenant, ...batch }) => (
                  <TwoLines below={tenant && <Tenant id={tenant} />}>
                    <a href={href(["batches", id])}>
                      <strong>{localize(batch.title ?? name)}</strong> <span className="muted">#{id}</span>
                    </a>
                  </TwoLines>
                ),
              },
              { name: text.progress, kind: "bar", cell: (batch) => <BatchProgress batch={batch} /> },
              { name: common.state, unlabelled: true, cell: ({ state }) => <State state={state} /> },
              { name: states.failed, kind: "number", cell: ({ failed }) => failed > 0 && format.number(failed) },
              { name: text.found, kind: "number", cell: ({ found }) => found > 0 && format.number(found) },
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
