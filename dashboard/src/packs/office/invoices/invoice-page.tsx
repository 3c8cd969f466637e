import { Ban, Download, Printer, Undo2 } from "lucide-react"
import { call, download } from "../../../api/client.ts"
import { slowly, useLive } from "../../../api/live.ts"
import { labelOf, useLocalize, useText } from "../../../i18n/catalog.ts"
import { commonText } from "../../../i18n/common.ts"
import { useFormat } from "../../../i18n/format.ts"
import { href } from "../../../lib/address.ts"
import { ActionButton, DialogButton, RequestButton } from "../../../ui/actions.tsx"
import { Button } from "../../../ui/button.tsx"
import { Card, Facts, Notice, Page } from "../../../ui/layout.tsx"
import { Loaded } from "../../../ui/loaded.tsx"
import { Tenant } from "../../../ui/tenant.tsx"
import { Moment } from "../../../ui/time.tsx"
import { PapersCard } from "../documents/papers-card.tsx"
import { officeText } from "../shared/text.ts"
import { type Invoice, Lines, Totals } from "./invoice-amounts.tsx"
import { Direction, InvoiceTable, Marks } from "./invoice-table.tsx"
import { invoicesTitle, invoiceText } from "./text.ts"

export function InvoicePage({ id }: { id: number }) {
  const text = useText(invoiceText)
  const listTitle = useText(invoicesTitle)
  return (
    <Loaded query={useLive("GET /invoices/:id", { params: { id } }, slowly)}>
      {(invoice) => (
        <Page
          title={invoice.number}
          badge={
            <>
              <Direction direction={invoice.direction} />
              <Marks invoice={invoice} />
            </>
          }
          subtitle={<Tenant id={invoice.companyId} />}
          back={{ label: listTitle, href: href(["invoices"], { company: invoice.companyId }) }}
          actions={<Actions invoice={invoice} />}
        >
          <Warnings invoice={invoice} />
          <div className="columns">
            {invoice.partners.map((partner) => (
              <Partner key={partner.role} partner={partner} />
            ))}
            <InvoiceFacts invoice={invoice} />
          </div>
          {invoice.downloaded && <Lines invoice={invoice} />}
          <Totals invoice={invoice} />
          <Chain invoice={invoice} />
          <div className="screen-only">
            <PapersCard invoice={invoice.id} company={invoice.companyId} />
          </div>
          <p className="muted small">{text.notTheOriginal}</p>
        </Page>
      )}
    </Loaded>
  )
}

function Actions({ invoice }: { invoice: Invoice }) {
  const text = useText(invoiceText)
  const params = { id: invoice.id }
  const marking = (annulled: boolean) => async () => {
    await call("PUT /invoices/:id/annulled", { params, body: { annulled } })
    return { message: annulled ? text.marked : text.unmarked }
  }
  const downloadXml = () => download("GET /invoices/:id/xml", { params }, `${invoice.number}.xml`)
  return (
    <>
      {invoice.annulledAt ? (
        <ActionButton label={text.unmark} icon={Undo2} action={marking(false)} />
      ) : (
        <DialogButton
          button={{ label: text.mark, icon: Ban }}
          title={text.mark}
          submitLabel={text.mark}
          action={marking(true)}
        >
          <p>{text.markHint}</p>
        </DialogButton>
      )}
      {invoice.downloaded && <RequestButton label={text.downloadXml} icon={Download} action={downloadXml} />}
      <Button label={text.print} icon={Printer} onClick={() => print()} />
    </>
  )
}

function Warnings({ invoice }: { invoice: Invoice }) {
  const text = useText(invoiceText)
  const format = useFormat()
  const error = useLocalize()(
    invoice.localizedDownloadError ?? (invoice.downloadError && text.untranslated(invoice.downloadError)),
  )
  return (
    <>
      {invoice.annulledAt && (
        <Notice tone="bad" title={text.annulled}>
          {text.annulledHint(format.moment(invoice.annulledAt))}
        </Notice>
      )}
      {!invoice.downloaded && (
        <Notice tone={error ? "bad" : "warn"} title={text.notDownloaded}>
          {error} {error ? text.downloadFailedHint : text.notDownloadedHint}
        </Notice>
      )}
    </>
  )
}

function Partner({ partner }: { partner: Invoice["partners"][number] }) {
  const text = useText(invoiceText)
  const common = useText(commonText)
  const joined = (separator: string, ...parts: (string | null)[]) => parts.filter(Boolean).join(separator)
  const account = partner.bankAccount?.replace(/^(\d{8})(\d{8})(\d{8})$/, "$1-$2-$3")
  return (
    <Card title={text.roles[partner.role]}>
      <Facts
        facts={[
          [common.name, <strong key="name">{partner.name ?? text.privatePerson}</strong>],
          [text.taxNumber, joined("-", partner.taxNumber, partner.vatCode, partner.countyCode)],
          [text.groupMember, partner.groupMemberTaxNumber],
          [text.foreignTaxId, partner.foreignTaxId],
          [text.address, joined(", ", joined(" ", partner.postalCode, partner.city), partner.street, partner.country)],
          [text.bankAccount, account && (partner.bankAccountValid === false ? text.badAccount(account) : account)],
        ]}
      />
    </Card>
  )
}

function InvoiceFacts({ invoice }: { invoice: Invoice }) {
  const text = useText(invoiceText)
  const format = useFormat()
  const day = (date: string | null) => date && format.calendarDate(date)
  const { deliveryFrom, deliveryTo, paymentMethod, exchangeRate, currency } = invoice
  const { forints } = useText(officeText)
  const rate = currency !== "HUF" && exchangeRate && `${forints(format.quantity(exchangeRate))}/${currency}`
  return (
    <Card title={useText(commonText).details}>
      <Facts
        facts={[
          [text.roles.supplier, !invoice.downloaded && invoice.supplierName],
          [text.roles.customer, !invoice.downloaded && invoice.customerName],
          [text.issued, day(invoice.issueDate)],
          [text.delivered, day(invoice.deliveryDate)],
          [text.settles, (deliveryFrom ?? deliveryTo) && [day(deliveryFrom), day(deliveryTo)].join(" – ")],
          [text.due, day(invoice.paymentDate)],
          [text.paymentMethod, paymentMethod && labelOf(text.paymentMethods, paymentMethod)],
          [text.exchangeRate, rate],
          [text.modifies, invoice.originalNumber],
          [text.reported, invoice.reportedAt && <Moment at={invoice.reportedAt} />],
        ]}
      />
    </Card>
  )
}

function Chain({ invoice: { id, chain, originalNumber } }: { invoice: Invoice }) {
  const text = useText(invoiceText)
  if (chain.length === 0) return null
  const hasOriginal = chain.some((link) => link.originalNumber === null)
  return (
    <Card title={text.chain} flush>
      {originalNumber && !hasOriginal && <p className="card-body muted">{text.noOriginal(originalNumber)}</p>}
      <InvoiceTable invoices={chain} hideCompany current={id} />
    </Card>
  )
}
