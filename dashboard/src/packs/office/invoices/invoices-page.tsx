import { Download, ReceiptText } from "lucide-react"
import { download } from "../../../api/client.ts"
import { useLive } from "../../../api/live.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useAddress } from "../../../lib/address.ts"
import { locale } from "../../../lib/preferences.ts"
import { RequestButton } from "../../../ui/actions.tsx"
import { EmptyList } from "../../../ui/empty.tsx"
import { Page } from "../../../ui/layout.tsx"
import { PagedCard } from "../../../ui/paged-card.tsx"
import { InvoiceFilters, useSelection } from "./filters.tsx"
import { InvoiceTable } from "./invoice-table.tsx"
import { listText } from "./list-text.ts"
import { invoicesTitle } from "./text.ts"

export function InvoicesPage() {
  const text = useText(listText)
  const selection = useSelection()
  const { cursor } = useAddress().query
  const invoices = useLive("GET /invoices", { query: { ...selection, cursor } }, { everyMs: 4000 })
  const exporting = (lines: boolean) => () =>
    download(
      "GET /invoices/export.csv",
      { query: { ...selection, lines, language: locale.get() } },
      lines ? text.linesFile : text.invoicesFile,
    )
  return (
    <Page
      title={useText(invoicesTitle)}
      subtitle={text.subtitle}
      actions={
        <>
          <RequestButton label={text.exportCsv} icon={Download} action={exporting(false)} />
          <RequestButton label={text.exportLines} icon={Download} action={exporting(true)} />
        </>
      }
    >
      <InvoiceFilters />
      <PagedCard query={invoices} empty={<EmptyList icon={ReceiptText} title={text.empty} hint={text.emptyHint} />}>
        {(items) => <InvoiceTable invoices={items} hideCompany={selection.company !== undefined} />}
      </PagedCard>
    </Page>
  )
}
