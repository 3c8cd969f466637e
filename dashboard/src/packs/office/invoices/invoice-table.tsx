import { ArrowDownLeft, ArrowUpRight } from "lucide-react"
import type { Item } from "../../../api/routes.ts"
import { labelOf, useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { Badge } from "../../../ui/badge.tsx"
import { TwoLines } from "../../../ui/layout.tsx"
import { Table } from "../../../ui/table.tsx"
import { Tenant } from "../../../ui/tenant.tsx"
import { useMoney } from "./amounts.ts"
import { invoiceText } from "./text.ts"

type Invoice = Item<"GET /invoices">

export function Direction({ direction }: Pick<Invoice, "direction">) {
  return (
    <Badge icon={direction === "INBOUND" ? ArrowDownLeft : ArrowUpRight}>
      {useText(invoiceText).directions[direction]}
    </Badge>
  )
}

/** What sets an invoice apart from a plain one. */
export function Marks({ invoice }: { invoice: Invoice }) {
  const text = useText(invoiceText)
  const { category, operation } = invoice
  return (
    <>
      {invoice.annulledAt && <Badge tone="bad">{text.annulled}</Badge>}
      {!invoice.downloaded && <Badge tone={invoice.downloadError ? "bad" : "warn"}>{text.notDownloaded}</Badge>}
      {operation === "MODIFY" && <Badge>{text.kinds.modification}</Badge>}
      {operation === "STORNO" && <Badge>{text.kinds.cancellation}</Badge>}
      {category && category !== "NORMAL" && <Badge>{labelOf(text.kinds, category.toLowerCase())}</Badge>}
      {invoice.flags.map((flag) => (
        <Badge key={flag} tone="warn">
          {text.flags[flag]}
        </Badge>
      ))}
      {invoice.labels.map((label) => (
        <Badge key={label} tone="accent">
          {label}
        </Badge>
      ))}
    </>
  )
}

interface Props {
  readonly invoices: readonly Invoice[]
  readonly hideCompany?: boolean
  /** The invoice whose page this is, which gets no link. */
  readonly current?: number
}

export function InvoiceTable({ invoices, hideCompany, current }: Props) {
  const text = useText(invoiceText)
  const format = useFormat()
  const money = useMoney()
  const day = (date: string | null) => date && format.calendarDate(date)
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
                {invoice.id === current ? (
                  <span aria-current="page">{`${invoice.number} (${text.thisOne})`}</span>
                ) : (
                  <a href={href(["invoices", invoice.id])}>
                    <strong>{invoice.number}</strong>
                  </a>
                )}
                <Marks invoice={invoice} />
              </div>
            </TwoLines>
          ),
        },
        !hideCompany && { name: text.company, kind: "text", cell: ({ companyId }) => <Tenant id={companyId} /> },
        current === undefined && {
          name: text.direction,
          unlabelled: true,
          cell: ({ direction }) => <Direction direction={direction} />,
        },
        { name: text.issued, cell: ({ issueDate }) => day(issueDate) },
        { name: text.delivered, cell: ({ deliveryDate }) => day(deliveryDate) },
        {
          name: text.gross,
          kind: "number",
          cell: ({ gross, currency, annulledAt }) =>
            gross && (annulledAt ? <s>{money(gross, currency)}</s> : money(gross, currency)),
        },
      ]}
    />
  )
}
