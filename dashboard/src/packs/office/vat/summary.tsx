import type { Answer } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href, type Query } from "../../../lib/address.ts"
import { Card, Notice, TwoLines } from "../../../ui/layout.tsx"
import { Table } from "../../../ui/table.tsx"
import { useRateName } from "../invoices/amounts.ts"
import { invoiceText } from "../invoices/text.ts"
import { useForints } from "../shared/forints.ts"
import { vatText } from "./text.ts"

type VatSummary = Answer<"GET /invoices/vat">

/** A link to those of the period's invoices that are in the figures, unless `filter` says otherwise. */
const invoicesOf = ({ companyId, from, to }: VatSummary, filter: Query) =>
  href(["invoices"], { company: companyId, from, to, by: "delivery", annulled: false, downloaded: true, ...filter })

export function Summary({ summary }: { summary: VatSummary }) {
  const text = useText(vatText)
  const forints = useForints()
  return (
    <>
      <Gaps summary={summary} />
      {summary.totals.map((total) => (
        <Rates key={total.direction} summary={summary} total={total} />
      ))}
      <Card
        title={text.balance}
        aside={
          <a className="figure" href={invoicesOf(summary, {})}>
            {forints(summary.balanceHuf)}
          </a>
        }
      >
        <p className="muted">{text.caveat}</p>
      </Card>
      <Remarks summary={summary} />
    </>
  )
}

function Gaps({ summary }: { summary: VatSummary }) {
  const text = useText(vatText)
  return (
    <>
      {summary.notDownloaded > 0 && (
        <Notice tone="warn" title={text.incomplete}>
          <a className="link" href={invoicesOf(summary, { downloaded: false })}>
            {text.notDownloaded(summary.notDownloaded)}
          </a>
        </Notice>
      )}
      {summary.toReread > 0 && (
        <Notice tone="warn" title={text.rereading}>
          {text.toReread(summary.toReread)}
        </Notice>
      )}
    </>
  )
}

function Rates({ summary, total }: { summary: VatSummary; total: VatSummary["totals"][number] }) {
  const text = useText(vatText)
  const words = useText(invoiceText)
  const format = useFormat()
  const forints = useForints()
  const rateName = useRateName()
  const { direction } = total
  const title = text.directions[direction]
  if (total.invoices === 0) {
    return (
      <Card title={title}>
        <p className="muted">{text.none}</p>
      </Card>
    )
  }

  const rows = [
    ...summary.rows.filter((row) => row.direction === direction),
    { ...total, rate: undefined, treatment: null },
  ]
  type Row = (typeof rows)[number]
  const opening = ({ rate }: Row, label: string) => <a href={invoicesOf(summary, { direction, rate })}>{label}</a>
  const figure = (name: string, read: (row: Row) => string) => ({
    name,
    kind: "number" as const,
    cell: (row: Row) => opening(row, read(row)),
  })
  const rateCell = (row: Row) => {
    const name = row.rate === undefined ? words.total : rateName(row.rate)
    const treatment = row.treatment && text.treatments[row.treatment]
    return <TwoLines below={treatment !== name && treatment}>{opening(row, name)}</TwoLines>
  }
  return (
    <Card title={title} flush>
      <div className="with-total">
        <Table
          label={title}
          rows={rows}
          rowKey={({ rate }) => rate ?? ""}
          columns={[
            { name: words.rate, kind: "main", cell: rateCell },
            figure(text.invoices, ({ invoices }) => format.number(invoices)),
            figure(words.net, ({ netHuf }) => forints(netHuf)),
            figure(words.vat, ({ vatHuf }) => forints(vatHuf)),
            figure(words.gross, ({ grossHuf }) => forints(grossHuf)),
          ]}
        />
      </div>
    </Card>
  )
}

function Remarks({ summary }: { summary: VatSummary }) {
  const text = useText(vatText)
  const words = useText(invoiceText)
  const remarks = [
    ...summary.flagged.map(({ flag, invoices }) => ({
      name: words.flags[flag],
      hint: text.flagHints[flag],
      invoices,
      filter: { flag },
    })),
    {
      name: words.annulled,
      hint: text.annulledHint,
      invoices: summary.annulled,
      filter: { annulled: true, downloaded: undefined },
    },
  ].filter(({ invoices }) => invoices > 0)
  if (remarks.length === 0) return null
  return (
    <Card title={text.toLookAt} flush>
      <ul className="items">
        {remarks.map(({ name, hint, invoices, filter }) => (
          <li key={name}>
            <TwoLines below={hint}>
              <a className="link" href={invoicesOf(summary, filter)}>
                {name}: {text.count(invoices)}
              </a>
            </TwoLines>
          </li>
        ))}
      </ul>
    </Card>
  )
}
