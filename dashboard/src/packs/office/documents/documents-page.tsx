import { Files, Link, ReceiptText } from "lucide-react"
import { call } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import { useCan, useSession } from "../../../api/session.ts"
import { useText } from "../../../i18n/catalog.ts"
import { href, oneOf, useAddress } from "../../../lib/address.ts"
import { SelectFilter } from "../../../ui/choices.tsx"
import { EmptyList } from "../../../ui/empty.tsx"
import { Filter, FilterChip } from "../../../ui/inputs.tsx"
import { Page } from "../../../ui/layout.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { CompanyFilter, useCompanyChoices } from "../shared/filters.tsx"
import { DocumentTable } from "./document-table.tsx"
import { DropZone } from "./drop-zone.tsx"
import { documentsTitle, documentText, uploadText } from "./text.ts"

const matchFilters = ["missing", "suggested", "matched", "notNeeded"] as const

export function DocumentsPage() {
  const text = useText(documentText)
  const uploads = useText(uploadText)
  const can = useCan()
  const { company, search, match, noCompany, cursor } = useAddress().query
  const query = {
    company,
    search,
    cursor,
    match: oneOf(matchFilters, match),
    noCompany: noCompany === "true" || undefined,
  }
  return (
    <Page
      title={useText(documentsTitle)}
      subtitle={text.subtitle}
      actions={
        <>
          <a className="button" href={href(["invoices"], { company, document: false })}>
            <ReceiptText />
            {text.invoicesWithout}
          </a>
          {can("GET /upload-links") && (
            <a className="button" href={href(["documents", "links"], { company })}>
              <Link />
              {uploads.links}
            </a>
          )}
        </>
      }
    >
      <div className="row" role="search">
        <Filter name="search" label={text.searchHint} />
        <CompanyFilter />
        <SelectFilter
          name="match"
          label={text.invoice}
          all={text.anyMatch}
          options={matchFilters.map((value) => ({ value, label: text.matchFilters[value] }))}
        />
        {query.noCompany && <FilterChip name="noCompany" label={text.noCompany} />}
      </div>
      {can("POST /documents") && <Upload chosen={company} />}
      <PagedCard
        query={useLive("GET /documents", { query }, { everyMs: 3000 })}
        empty={<EmptyList icon={Files} title={text.empty} hint={text.emptyHint} />}
      >
        {(items) => <DocumentTable documents={items} hideCompany={company !== undefined} />}
      </PagedCard>
    </Page>
  )
}

/** Only an administrator may leave the company to routing, which could choose any. */
function Upload({ chosen }: { chosen: string | undefined }) {
  const text = useText(documentText)
  const companies = useCompanyChoices()
  const mayRoute = useSession().data?.role === "admin"
  const company = chosen ?? (!mayRoute && companies.length === 1 ? companies[0]?.value : undefined)
  if (company === undefined && !mayRoute) return <p className="muted">{text.chooseCompany}</p>
  const name = companies.find(({ value }) => value === company)?.label
  return (
    <DropZone
      hint={company === undefined ? text.routedHint : name && text.forCompany(name)}
      send={(name, body) => call("POST /documents", { query: { name, company }, body })}
    />
  )
}
