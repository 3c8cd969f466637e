import type { Answer } from "../../../api/routes.ts"
import { labelOf, useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { Card, Notice, TwoLines } from "../../../ui/layout.tsx"
import { Table } from "../../../ui/table.tsx"
import { useMoney, useRateName } from "./amounts.ts"
import { invoiceText } from "./text.ts"

export type Invoice = Answer<"GET /invoices/:id">

export function Lines({ invoice: { lines, category } }: { invoice: Invoice }) {
  const text = useText(invoiceText)
  const format = useFormat()
  const money = useMoney()
  const rateName = useRateName()
  if (lines.length === 0) return <Notice tone="neutral" title={text.noLines} />
  return (
    <Card title={text.lines} flush>
      <Table
        label={text.lines}
        rows={lines}
        rowKey={({ position }) => position}
        columns={[
          {
            name: text.description,
            kind: "main",
            cell: ({ description, advance, discountDescription }) => (
              <TwoLines below={[advance && text.flags.advance, discountDescription].filter(Boolean).join(" · ")}>
                {description}
              </TwoLines>
            ),
          },
          {
            name: text.quantity,
            kind: "number",
            cell: ({ quantity, unit }) => quantity && `${format.quantity(quantity)} ${labelOf(text.units, unit ?? "")}`,
          },
          {
            name: category === "SIMPLIFIED" ? text.grossUnitPrice : text.unitPrice,
            kind: "number",
            cell: ({ unitPrice }) => money(unitPrice),
          },
          lines.some(({ discount, discountRate }) => discount ?? discountRate) && {
            name: text.discount,
            kind: "number",
            cell: ({ discount, discountRate }) => {
              const share = discountRate && format.percent(Number(discountRate))
              return discount ? <TwoLines below={share}>{money(discount)}</TwoLines> : share
            },
          },
          { name: text.net, kind: "number", cell: ({ net }) => money(net) },
          { name: text.rate, kind: "number", cell: ({ vatRate, vatCase }) => rateName(vatRate, vatCase) },
          { name: text.vat, kind: "number", cell: ({ vat, derived }) => vat && `${money(vat)}${derived ? "*" : ""}` },
          { name: text.gross, kind: "number", cell: ({ gross }) => money(gross) },
        ]}
      />
      {lines.some(({ derived }) => derived) && <p className="card-foot muted small">* {text.derived}</p>}
    </Card>
  )
}

/** The invoice's own summary by rate, and its total. Another currency has forints under it. */
export function Totals({ invoice }: { invoice: Invoice }) {
  const text = useText(invoiceText)
  const money = useMoney()
  const rateName = useRateName()
  const byRate = invoice.vatTotals.map((amounts) => ({
    amounts,
    name: rateName(amounts.vatRate, amounts.vatCase),
    note: amounts.vatReason ?? (amounts.vatContent && `${text.vatContent}: ${rateName(amounts.vatContent)}`),
  }))
  const rows = [...byRate, { amounts: invoice, name: text.total, note: null }].map((row, place) => ({ ...row, place }))
  const column = (field: "net" | "vat" | "gross") => ({
    name: text[field],
    kind: "number" as const,
    cell: ({ amounts }: (typeof rows)[number]) =>
      amounts[field] && (
        <TwoLines below={invoice.currency !== "HUF" && money(amounts[`${field}Huf`], "HUF")}>
          {money(amounts[field], invoice.currency)}
        </TwoLines>
      ),
  })
  return (
    <Card title={text.byRate} flush>
      <div className="with-total">
        <Table
          label={text.byRate}
          rows={rows}
          rowKey={({ place }) => place}
          columns={[
            { name: text.rate, kind: "main", cell: ({ name, note }) => <TwoLines below={note}>{name}</TwoLines> },
            column("net"),
            column("vat"),
            column("gross"),
          ]}
        />
      </div>
    </Card>
  )
}
