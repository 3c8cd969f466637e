import { Download } from "lucide-react"
import { download } from "../../../api/client.ts"
import { slowly, useLive } from "../../../api/live.ts"
import type { Answer } from "../../../api/routes.ts"
import { labelOf, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { RequestButton } from "../../../ui/actions.tsx"
import { Card, Facts, Notice, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Table } from "../../../ui/table.tsx"
import { Moment } from "../../../ui/time.tsx"
import { Tenant } from "../../../ui/tenant.tsx"
import { Direction, useMoney } from "./invoice-table.tsx"
import { invoicesTitle, invoiceText } from "./text.ts"

type Invoice = Answer<"GET /invoices/:id">

export function InvoicePage({ id }: { id: number }) {
  const text = useText(invoiceText)
  const listTitle = useText(invoicesTitle)
  const downloadXml = () => download("GET /invoices/:id/xml", { params: { id } }, `invoice-${id}.xml`)
  return (
    <Loaded query={useLive("GET /invoices/:id", { params: { id } }, slowly)}>
      {(invoice) => (
        <Page
          title={invoice.number}
          badge={<Direction direction={invoice.direction} />}
          subtitle={<Tenant id={invoice.companyId} />}
          back={{ label: listTitle, href: href(["invoices"], { company: invoice.companyId }) }}
          actions={
            invoice.downloaded && <RequestButton label={text.downloadXml} icon={Download} action={downloadXml} />
          }
        >
          {!invoice.downloaded && (
            <Notice tone={invoice.downloadError ? "bad" : "warn"} title={text.notDownloaded}>
              {invoice.downloadError} {invoice.downloadError ? text.downloadFailedHint : text.notDownloadedHint}
            </Notice>
          )}
          <div className="columns">
            {invoice.partners.map((partner) => (
              <Partner key={partner.role} partner={partner} />
            ))}
            <InvoiceFacts invoice={invoice} />
          </div>
          {invoice.downloaded && <Lines lines={invoice.lines} />}
        </Page>
      )}
    </Loaded>
  )
}

function Partner({ partner }: { partner: Invoice["partners"][number] }) {
  const text = useText(invoiceText)
  const common = useText(commonText)
  const joined = (separator: string, ...parts: (string | null)[]) => parts.filter(Boolean).join(separator)
  return (
    <Card title={text.roles[partner.role]}>
      <Facts
        facts={[
          [common.name, partner.name ?? text.privatePerson],
          [text.taxNumber, joined("-", partner.taxNumber, partner.vatCode, partner.countyCode) || partner.foreignTaxId],
          [text.address, joined(", ", joined(" ", partner.postalCode, partner.city), partner.street, partner.country)],
          [text.bankAccount, partner.bankAccount?.replace(/^(\d{8})(\d{8})(\d{8})$/, "$1-$2-$3")],
        ]}
      />
    </Card>
  )
}

function InvoiceFacts({ invoice }: { invoice: Invoice }) {
  const text = useText(invoiceText)
  const format = useFormat()
  const money = useMoney()
  const day = (date: string | null) => date && format.calendarDate(date)
  return (
    <Card title={useText(commonText).details}>
      <Facts
        facts={[
          [text.roles.supplier, !invoice.downloaded && invoice.supplierName],
          [text.roles.customer, !invoice.downloaded && invoice.customerName],
          [text.issued, day(invoice.issueDate)],
          [text.delivered, day(invoice.deliveryDate)],
          [text.due, day(invoice.paymentDate)],
          [text.reported, invoice.reportedAt && <Moment at={invoice.reportedAt} />],
          [text.modifies, invoice.originalNumber],
          [text.labels, invoice.labels.join(", ")],
          [text.exchangeRate, invoice.currency !== "HUF" && money(invoice.exchangeRate)],
          [text.net, money(invoice.net, invoice.currency)],
          [text.vat, money(invoice.vat, invoice.currency)],
          [text.gross, invoice.gross && <strong>{money(invoice.gross, invoice.currency)}</strong>],
        ]}
      />
    </Card>
  )
}

function Lines({ lines }: { lines: Invoice["lines"] }) {
  const text = useText(invoiceText)
  const format = useFormat()
  const money = useMoney()
  if (lines.length === 0) return <Notice tone="neutral" title={text.noLines} />
  return (
    <Card title={text.lines} flush>
      <Table
        label={text.lines}
        rows={lines}
        rowKey={({ position }) => position}
        columns={[
          { name: text.description, kind: "main", cell: ({ description }) => description },
          {
            name: text.quantity,
            kind: "number",
            cell: ({ quantity, unit }) => quantity && `${format.quantity(quantity)} ${labelOf(text.units, unit ?? "")}`,
          },
          { name: text.unitPrice, kind: "number", cell: ({ unitPrice }) => money(unitPrice) },
          { name: text.net, kind: "number", cell: ({ net }) => money(net) },
          {
            name: text.vat,
            kind: "number",
            cell: ({ vatRate, vatCase }) => (vatRate ? format.percent(Number(vatRate)) : vatCase),
          },
          { name: text.gross, kind: "number", cell: ({ gross }) => money(gross) },
        ]}
      />
    </Card>
  )
}
