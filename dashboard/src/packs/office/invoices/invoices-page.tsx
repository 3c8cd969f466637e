import { Download, ReceiptText } from "lucide-react"
import { download } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { oneOf, useAddress } from "../../../lib/address.ts"
import { RequestButton } from "../../../ui/actions.tsx"
import { EmptyList } from "../../../ui/empty.tsx"
import { ChoiceFilter, Filter, FilterChip } from "../../../ui/inputs.tsx"
import { Page } from "../../../ui/layout.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { useTenantName } from "../../../ui/tenant.tsx"
import { InvoiceTable } from "./invoice-table.tsx"
import { invoicesTitle, invoiceText } from "./text.ts"

const directions = ["INBOUND", "OUTBOUND"] as const

export function InvoicesPage() {
  const text = useText(invoiceText)
  const { company, search, label, direction, downloaded, cursor } = useAddress().query
  const filter = {
    company,
    search,
    label,
    direction: oneOf(directions, direction),
    downloaded: downloaded === "false" ? false : undefined,
  }
  const invoices = useLive("GET /invoices", { query: { ...filter, cursor } }, { everyMs: 4000 })
  const exportCsv = () => download("GET /invoices/export.csv", { query: filter }, "invoices.csv")
  return (
    <Page
      title={useText(invoicesTitle)}
      subtitle={text.subtitle}
      actions={
        <>
          <ChoiceFilter name="direction" label={text.direction} choices={directions} labels={text.directions} />
          <RequestButton label={text.exportCsv} icon={Download} action={exportCsv} />
        </>
      }
    >
      <div className="row" role="search">
        <Filter name="search" label={text.searchHint} />
        <Filter name="label" label={text.label} />
        {company && <CompanyChip id={company} />}
        {filter.downloaded === false && <FilterChip name="downloaded" label={text.notDownloaded} />}
      </div>
      <PagedCard query={invoices} empty={<EmptyList icon={ReceiptText} title={text.empty} hint={text.emptyHint} />}>
        {(items) => <InvoiceTable invoices={items} hideCompany={company !== undefined} />}
      </PagedCard>
    </Page>
  )
}

function CompanyChip({ id }: { id: string }) {
  return <FilterChip name="company" label={useTenantName(id) ?? id} />
}
