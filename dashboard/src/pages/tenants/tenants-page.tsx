import { Shapes } from "lucide-react"
import { slowly, useLive } from "../../api/live.ts"
import { useText } from "../../i18n/catalog.ts"
import { commonText } from "../../i18n/common.ts"
import { href, useAddress } from "../../lib/address.ts"
import { sectionText } from "../../shell/text.ts"
import { EmptyList } from "../../ui/empty.tsx"
import { Filter } from "../../ui/inputs.tsx"
import { Page } from "../../ui/layout.tsx"
import { PagedCard } from "../../ui/paged-card.tsx"
import { Table } from "../../ui/table.tsx"
import { PauseButton, TenantState } from "./controls.tsx"
import { tenantText } from "./text.ts"

export function TenantsPage() {
  const text = useText(tenantText)
  const common = useText(commonText)
  const title = useText(sectionText).tenants
  const { search, cursor } = useAddress().query
  return (
    <Page title={title} subtitle={text.subtitle}>
      <div className="row" role="search">
        <Filter name="search" label={text.searchHint} />
      </div>
      <PagedCard
        query={useLive("GET /known-tenants", { query: { search, cursor } }, slowly)}
        empty={<EmptyList icon={Shapes} title={text.empty} hint={text.emptyHint} />}
      >
        {(items) => (
          <Table
            label={title}
            rows={items}
            rowKey={({ tenant }) => tenant}
            columns={[
              {
                name: common.name,
                kind: "main",
                cell: (info) => (
                  <div className="row">
                    <a href={href(["tenants", info.tenant])}>
                      <strong>{info.name ?? info.tenant}</strong>
                    </a>
                    <TenantState info={info} />
                  </div>
                ),
              },
              { name: common.actions, kind: "action", cell: (info) => <PauseButton info={info} /> },
            ]}
          />
        )}
      </PagedCard>
    </Page>
  )
}
