import { Building2 } from "lucide-react"
import { useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href, useAddress } from "../../../lib/address.ts"
import { EmptyList } from "../../../ui/empty.tsx"
import { Filter } from "../../../ui/inputs.tsx"
import { Page, TwoLines } from "../../../ui/layout.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { Table } from "../../../ui/table.tsx"
import { RelativeTime } from "../../../ui/time.tsx"
import { ErrorText } from "../../../pages/jobs/error-text.tsx"
import { obstacleOf, SyncButton, SyncState } from "./sync.tsx"
import { companiesTitle, companyText } from "./text.ts"

export function CompaniesPage() {
  const text = useText(companyText)
  const title = useText(companiesTitle)
  const format = useFormat()
  const { search, group, cursor } = useAddress().query
  const companies = useLive("GET /companies", { query: { search, group, cursor } }, { everyMs: 4000 })
  return (
    <Page title={title} subtitle={text.subtitle} actions={companies.data?.items.length ? <SyncButton /> : null}>
      <div className="row" role="search">
        <Filter name="search" label={text.searchHint} />
        <Filter name="group" label={text.group} />
      </div>
      <PagedCard
        query={companies}
        empty={
          <EmptyList
            icon={Building2}
            title={text.empty}
            hint={text.emptyHint}
            example="cronqueue companies import companies.csv"
          />
        }
      >
        {(items) => (
          <Table
            label={title}
            rows={items}
            rowKey={({ id }) => id}
            columns={[
              {
                name: text.company,
                kind: "main",
                cell: (company) => (
                  <TwoLines
                    below={
                      company.syncError ? (
                        <span className="toned" data-tone="bad">
                          <ErrorText message={company.syncError} jobId={company.lastJobId} />
                        </span>
                      ) : (
                        [company.taxNumber, company.group].filter(Boolean).join(" · ")
                      )
                    }
                  >
                    <a href={href(["companies", company.id])}>
                      <strong>{company.name}</strong>
                    </a>
                  </TwoLines>
                ),
              },
              { name: text.sync, unlabelled: true, cell: (company) => <SyncState company={company} /> },
              { name: text.syncedTo, cell: ({ syncedTo }) => syncedTo && <RelativeTime at={syncedTo} /> },
              {
                name: text.nextSync,
                cell: (company) =>
                  !obstacleOf(company) && company.nextSyncAt && <RelativeTime at={company.nextSyncAt} />,
              },
              {
                name: text.invoices,
                kind: "number",
                cell: ({ id, invoices }) => <a href={href(["invoices"], { company: id })}>{format.number(invoices)}</a>,
              },
              {
                name: text.notDownloaded,
                kind: "number",
                cell: ({ id, notDownloaded }) =>
                  notDownloaded > 0 && (
                    <a href={href(["invoices"], { company: id, downloaded: false })}>{format.number(notDownloaded)}</a>
                  ),
              },
            ]}
          />
        )}
      </PagedCard>
    </Page>
  )
}
