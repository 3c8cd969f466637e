import { Building2 } from "lucide-react"
import { useLive } from "../../../api/live.ts"
import { useCan } from "../../../api/session.ts"
import { useLocalize, useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href, oneOf, useAddress } from "../../../lib/address.ts"
import { SelectFilter } from "../../../ui/choices.tsx"
import { EmptyList } from "../../../ui/empty.tsx"
import { Filter } from "../../../ui/inputs.tsx"
import { Page, TwoLines } from "../../../ui/layout.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { Table } from "../../../ui/table.tsx"
import { RelativeTime } from "../../../ui/time.tsx"
import { GroupFilter } from "../shared/filters.tsx"
import { officeText } from "../shared/text.ts"
import { KeyFault } from "../today/setup.tsx"
import { CompanyFormButton } from "./company-form.tsx"
import { NextSync, SyncButton, SyncState, syncTones } from "./sync.tsx"
import { companiesTitle, companyText } from "./text.ts"
import { UploadButton } from "./upload.tsx"

const states = Object.keys(syncTones) as (keyof typeof syncTones)[]

/** The states whose badge does not say all that there is to say. */
const troubled = ["refused", "failing", "behind", "stopped"]

export function CompaniesPage() {
  const text = useText(companyText)
  const title = useText(companiesTitle)
  const format = useFormat()
  const office = useText(officeText)
  const localize = useLocalize()
  const mayAdd = useCan()("POST /companies")
  const { search, group, state, cursor } = useAddress().query
  const query = { search, group, state: oneOf(states, state), cursor }
  const companies = useLive("GET /companies", { query }, { everyMs: 4000 })
  const isEmpty = companies.data?.items.length === 0 && Object.values(query).every((value) => value === undefined)
  return (
    <Page
      title={title}
      subtitle={text.subtitle}
      actions={
        <>
          {!isEmpty && <SyncButton group={group} />}
          <UploadButton primary={isEmpty} />
          <CompanyFormButton primary={!isEmpty} />
        </>
      }
    >
      <KeyFault />
      {!isEmpty && (
        <div className="row" role="search">
          <Filter name="search" label={office.searchHint} />
          <GroupFilter />
          <SelectFilter
            name="state"
            label={text.sync}
            all={text.allStates}
            options={states.map((value) => ({ value, label: text.syncStates[value] }))}
          />
        </div>
      )}
      <PagedCard
        query={companies}
        empty={<EmptyList icon={Building2} title={text.empty} hint={mayAdd ? text.emptyHint : text.noneGiven} />}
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
                      company.cause && troubled.includes(company.state) ? (
                        <span className="toned" data-tone={syncTones[company.state]}>
                          {localize(company.cause)}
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
              { name: text.nextSync, cell: (company) => <NextSync company={company} /> },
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
