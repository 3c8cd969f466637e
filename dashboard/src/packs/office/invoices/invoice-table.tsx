import { ArrowDownLeft, ArrowUpRight } from "lucide-react"
import type { Item } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { Badge } from "../../../ui/badge.tsx"
import { TwoLines } from "../../../ui/layout.tsx"
import { Table } from "../../../ui/table.tsx"
import { Tenant } from "../../../ui/tenant.tsx"
import { invoiceText } from "./text.ts"

type Invoice = Item<"GET /invoices">

export function useMoney(): (amount: string | null, currency?: string | null) => string | null {
  const format = useFormat()
  return (amount, currency) => amount && [format.amount(amount), currency].filter(Boolean).join(" ")
}

export function Direction({ direction }: Pick<Invoice, "direction">) {
  return (
    <Badge icon={direction === "INBOUND" ? ArrowDownLeft : ArrowUpRight}>
      {useText(invoiceText).directions[direction]}
    </Badge>
  )
}

export function InvoiceTable({ invoices, hideCompany }: { invoices: readonly Invoice[]; hideCompany?: boolean }) {
  const text = useText(invoiceText)
  const format = useFormat()
  const money = useMoney()
  return (
    <Table
      label={text.invoice}
      rows={invoices}
      rowKey={({ id }) => id}
      columns={[
        {
          name: text.invoice,
          kind: "main",
          cell: (invoice) => (
            <TwoLines below={invoice.direction === "INBOUND" ? invoice.supplierName : invoice.customerName}>
              <div className="row">
                <a href={href(["invoices", invoice.id])}>
                  <strong>{invoice.number}</strong>
                </a>
                {!invoice.downloaded && (
                  <Badge tone={invoice.downloadError ? "bad" : "warn"}>{text.notDownloaded}</Badge>
                )}
                {invoice.labels.map((label) => (
                  <Badge key={label} tone="accent">
                    {label}
                  </Badge>
                ))}
              </div>
            </TwoLines>
          ),
        },
        !hideCompany && { name: text.company, kind: "text", cell: ({ companyId }) => <Tenant id={companyId} /> },
        { name: text.direction, unlabelled: true, cell: ({ direction }) => <Direction direction={direction} /> },
        { name: text.issued, cell: ({ issueDate }) => issueDate && format.calendarDate(issueDate) },
        { name: text.gross, kind: "number", cell: ({ gross, currency }) => money(gross, currency) },
      ]}
    />
  )
}
