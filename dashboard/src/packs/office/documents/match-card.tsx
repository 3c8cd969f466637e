import { Check, X } from "lucide-react"
import { useDeferredValue, useState } from "react"
import { call } from "../../../api/client.ts"
import { slowly, useLive } from "../../../api/live.ts"
import type { Item } from "../../../api/routes.ts"
import { useCanAct } from "../../../api/session.ts"
import { useText } from "../../../i18n/catalog.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { ActionButton } from "../../../ui/actions.tsx"
import { Field } from "../../../ui/inputs.tsx"
import { Card, Facts } from "../../../ui/layout.tsx"
import { Tenant } from "../../../ui/tenant.tsx"
import { useForints } from "../shared/forints.ts"
import { officeText } from "../shared/text.ts"
import type { Document } from "./document-table.tsx"
import { matchText } from "./text.ts"

type Invoice = Item<"GET /invoices">

const decide = async (id: number, invoices: readonly number[]) => {
  await call("PUT /documents/:id/invoices", { params: { id }, body: { invoices } })
}

/** Beside what a person has matched before, since one scan can hold several invoices. An automatic match is replaced. */
const accept = ({ id, invoices }: Document, invoice: number) =>
  decide(id, [
    ...invoices.filter(({ state, reason }) => state === "matched" && reason === "person").map(({ id }) => id),
    invoice,
  ])

export function MatchCard({ document }: { document: Document }) {
  const text = useText(matchText)
  const canAct = useCanAct()
  const { id, match, invoices } = document
  const shown = invoices.filter(({ state }) => state !== "rejected").toSorted((a, b) => a.state.localeCompare(b.state))
  const isDecided = match === "notNeeded" || invoices.some(({ reason }) => reason === "person")
  const undo = async () => {
    await call("DELETE /documents/:id/decisions", { params: { id } })
  }
  return (
    <Card title={text.title} flush>
      <ul className="items">
        {shown.map((link) => (
          <li key={link.id}>
            <Linked document={document} link={link} />
          </li>
        ))}
      </ul>
      <div className="card-body stack tight">
        {shown.length === 0 && <p className="muted">{match === "notNeeded" ? text.notNeeded : text.none}</p>}
        {invoices.map(
          (link) =>
            link.state === "rejected" && (
              <p key={link.id} className="muted small">
                {text.ruledOut(link.number)}
              </p>
            ),
        )}
        {canAct && <FindInvoice document={document} />}
        <div className="row">
          {match !== "notNeeded" && match !== "matched" && (
            <ActionButton label={text.needsNone} action={() => decide(id, [])} />
          )}
          {isDecided && <ActionButton label={text.undo} action={undo} />}
        </div>
      </div>
    </Card>
  )
}

function InvoiceFacts({ invoice, withCompany }: { invoice: Invoice; withCompany: boolean }) {
  const text = useText(matchText)
  const office = useText(officeText)
  const format = useFormat()
  const forints = useForints()
  const { gross, currency, issueDate } = invoice
  return (
    <Facts
      facts={[
        [office.company, withCompany && <Tenant id={invoice.companyId} />],
        [text.partner, invoice.direction === "INBOUND" ? invoice.supplierName : invoice.customerName],
        [text.issued, issueDate && format.calendarDate(issueDate)],
        [text.gross, gross && (currency === "HUF" ? forints(gross) : `${format.amount(gross)} ${currency}`)],
      ]}
    />
  )
}

const InvoiceLink = ({ id, number }: { id: number; number: string }) => (
  <a className="file-name" href={href(["invoices", id])}>
    <strong>{number}</strong>
  </a>
)

function Linked({ document, link }: { document: Document; link: Document["invoices"][number] }) {
  const text = useText(matchText)
  const invoice = useLive("GET /invoices/:id", { params: { id: link.id } }, slowly).data
  const reject = async () => {
    await call("DELETE /documents/:id/invoices/:invoice", { params: { id: document.id, invoice: link.id } })
  }
  return (
    <div className="stack tight">
      <InvoiceLink {...link} />
      {invoice && <InvoiceFacts invoice={invoice} withCompany={document.company === null} />}
      <p className="muted small">{text.reasons[link.reason]}</p>
      <div className="row">
        {link.state === "suggested" && (
          <ActionButton label={text.accept} icon={Check} variant="primary" action={() => accept(document, link.id)} />
        )}
        <ActionButton label={text.reject} icon={X} action={reject} />
      </div>
    </div>
  )
}

function FindInvoice({ document }: { document: Document }) {
  const text = useText(matchText)
  const [typed, setTyped] = useState("")
  const search = useDeferredValue(typed.trim())
  const query = { company: document.company ?? undefined, search, limit: 5 }
  const { data } = useLive("GET /invoices", { query }, { ...slowly, enabled: search !== "" })
  const found = search === "" ? undefined : data?.items
  return (
    <>
      <Field
        label={text.find}
        type="search"
        maxLength={200}
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      {found?.length === 0 && <p className="muted small">{text.noneFound}</p>}
      {found?.map((invoice) => (
        <div key={invoice.id} className="stack tight">
          <div className="row spread">
            <InvoiceLink {...invoice} />
            <ActionButton
              label={text.accept}
              icon={Check}
              action={() => accept(document, invoice.id).then(() => setTyped(""))}
            />
          </div>
          <InvoiceFacts invoice={invoice} withCompany={document.company === null} />
        </div>
      ))}
    </>
  )
}
