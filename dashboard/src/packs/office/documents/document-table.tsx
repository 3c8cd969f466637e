import type { Item } from "../../../api/routes.ts"
import { useText } from "../../../i18n/catalog.ts"
import { href } from "../../../lib/address.ts"
import { Badge } from "../../../ui/badge.tsx"
import { TwoLines } from "../../../ui/layout.tsx"
import { Table } from "../../../ui/table.tsx"
import { Tenant } from "../../../ui/tenant.tsx"
import { RelativeTime } from "../../../ui/time.tsx"
import { officeText } from "../shared/text.ts"
import { documentText } from "./text.ts"

export type Document = Item<"GET /documents">

const matchTones = { matched: "good", suggested: "accent", unmatched: "warn", notNeeded: "neutral" } as const

export function MatchBadge({ match, files, textState }: Document) {
  const text = useText(documentText)
  if (files) return <Badge>{text.filesInside(files)}</Badge>
  if (textState === "pending") return <Badge tone="busy">{text.textStates.pending}</Badge>
  return <Badge tone={matchTones[match]}>{text.matchStates[match]}</Badge>
}

function TextFault({ textState }: Document) {
  const text = useText(documentText)
  const isFault = textState === "scanned" || textState === "encrypted" || textState === "broken"
  return isFault && <Badge tone="bad">{text.textStates[textState]}</Badge>
}

export function CompanyOf({ company }: Document) {
  const text = useText(documentText)
  return company === null ? <span className="muted">{text.noCompany}</span> : <Tenant id={company} />
}

function InvoiceOf(document: Document) {
  const [first, ...others] = document.invoices.filter(({ state }) => state === "matched")
  if (first === undefined) return <MatchBadge {...document} />
  return (
    <TwoLines below={first.partner}>
      <a href={href(["invoices", first.id])}>{first.number}</a>
      {others.length > 0 && ` +${others.length}`}
    </TwoLines>
  )
}

export function DocumentTable({ documents, hideCompany }: { documents: readonly Document[]; hideCompany?: boolean }) {
  const text = useText(documentText)
  const office = useText(officeText)
  return (
    <Table
      label={text.document}
      rows={documents}
      rowKey={({ id }) => id}
      columns={[
        {
          name: text.document,
          kind: "main",
          cell: (document) => (
            <TwoLines below={document.mail?.from}>
              <div className="row">
                <a className="file-name" href={href(["documents", document.id])}>
                  <strong>{document.name}</strong>
                </a>
                <TextFault {...document} />
              </div>
            </TwoLines>
          ),
        },
        !hideCompany && { name: office.company, kind: "text", cell: (document) => <CompanyOf {...document} /> },
        { name: text.invoice, kind: "text", cell: (document) => <InvoiceOf {...document} /> },
        { name: text.stored, cell: ({ storedAt }) => <RelativeTime at={storedAt} /> },
      ]}
    />
  )
}
