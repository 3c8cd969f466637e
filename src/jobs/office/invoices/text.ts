// Invoices and their VAT as the command line shows them.
import { count, details, table } from "../../../cli.ts"
import type { VatSummary } from "./api.ts"
import { percent } from "./decimal.ts"
import type { Invoice, InvoiceDetail, InvoiceLine, InvoicePartner, InvoiceVatTotal } from "./invoice.ts"

const joined = (separator: string, ...parts: ReadonlyArray<string | null | false>) =>
  parts.filter(Boolean).join(separator)

const rateOf = ({ vatRate, vatCase }: InvoiceLine | InvoiceVatTotal) =>
  joined(" ", vatRate && percent(vatRate), vatCase)

const stateOf = (invoice: Invoice) => {
  if (invoice.annulledAt !== null) return "annulled"
  return invoice.downloaded ? "downloaded" : invoice.downloadError === null ? "waiting" : "failed"
}

const flagWords = {
  cashAccounting: "cash accounting",
  advance: "an advance",
  periodicSettlement: "periodic settlement",
  totalsDiffer: "a summary by rate that misses the invoice's own total",
}

export const invoiceTable = (invoices: ReadonlyArray<Invoice>) =>
  table(
    invoices,
    {
      id: (invoice) => invoice.id,
      company: (invoice) => invoice.companyId,
      direction: (invoice) => invoice.direction.toLowerCase(),
      number: (invoice) => invoice.number + (invoice.batchIndex === null ? "" : ` #${invoice.batchIndex}`),
      issued: (invoice) => invoice.issueDate,
      delivered: (invoice) => invoice.deliveryDate,
      partner: (invoice) => (invoice.direction === "INBOUND" ? invoice.supplierName : invoice.customerName),
      gross: (invoice) => invoice.gross && `${invoice.gross} ${invoice.currency ?? ""}`,
      state: stateOf,
      labels: (invoice) => invoice.labels.join(", "),
    },
    "No invoices found. They arrive with each sync, or with: cronqueue nav sync --from DATE --to DATE",
  )

const partnerText = (partner: InvoicePartner | undefined) =>
  partner &&
  joined(
    "\n",
    partner.name ?? "A private person",
    joined("-", partner.taxNumber, partner.vatCode, partner.countyCode),
    partner.foreignTaxId,
    partner.groupMemberTaxNumber && `Group member ${partner.groupMemberTaxNumber}`,
    joined(" ", partner.country, partner.postalCode, partner.city, partner.street),
    joined(" ", partner.bankAccount, partner.bankAccountValid === false && "(wrong check digit)"),
  )

const lineTable = (lines: ReadonlyArray<InvoiceLine>) =>
  table(
    lines,
    {
      line: (line) => line.position,
      description: (line) => line.description,
      quantity: (line) => joined(" ", line.quantity, line.unit),
      "unit price": (line) => line.unitPrice,
      discount: (line) => joined(" ", line.discount, line.discountRate && `(${percent(line.discountRate)})`),
      net: (line) => line.net,
      "vat rate": rateOf,
      vat: (line) => line.vat,
      gross: (line) => line.gross,
    },
    "It has no lines.",
  )

const totalsTable = (totals: ReadonlyArray<InvoiceVatTotal>) =>
  table(totals, {
    "vat rate": rateOf,
    net: (total) => total.net,
    vat: (total) => total.vat,
    gross: (total) => total.gross,
    "net huf": (total) => total.netHuf,
    "vat huf": (total) => total.vatHuf,
  })

export const invoiceText = (invoice: InvoiceDetail) => {
  const partner = (role: InvoicePartner["role"]) =>
    partnerText(invoice.partners.find((candidate) => candidate.role === role))
  const money = (amount: string | null, forints: string | null) =>
    amount && joined(" ", amount, invoice.currency, invoice.currency !== "HUF" && forints && `(${forints} HUF)`)
  const head = details({
    Invoice: `${invoice.number} (id ${invoice.id}), ${invoice.direction.toLowerCase()} for company ${invoice.companyId}`,
    Kind: invoice.category?.toLowerCase(),
    [invoice.operation === "STORNO" ? "Cancels" : "Modifies"]: invoice.originalNumber,
    Issued: invoice.issueDate,
    Delivered: invoice.deliveryDate,
    Due: invoice.paymentDate,
    Reported: invoice.reportedAt,
    Supplier: partner("supplier") ?? invoice.supplierName,
    Customer: partner("customer") ?? invoice.customerName,
    Representative: partner("fiscal_representative"),
    Net: money(invoice.net, invoice.netHuf),
    VAT: money(invoice.vat, invoice.vatHuf),
    Gross: money(invoice.gross, invoice.grossHuf),
    Has: invoice.flags.map((flag) => flagWords[flag]).join(", ") || null,
    Labels: invoice.labels.join(", ") || null,
    State: stateOf(invoice),
    Error: invoice.downloadError,
  })
  return [
    head,
    ...(invoice.downloaded ? ["", lineTable(invoice.lines), "", totalsTable(invoice.vatTotals)] : []),
    ...(invoice.chain.length > 0 ? ["", "Its chain of modifications:", invoiceTable(invoice.chain)] : []),
  ]
}

export const vatText = (summary: VatSummary) => {
  const rows = summary.totals.flatMap((total) => [
    ...summary.rows.filter(({ direction }) => direction === total.direction),
    { ...total, rate: "total" },
  ])
  const width = Math.max(...rows.flatMap((row) => [row.netHuf, row.vatHuf, row.grossHuf].map(({ length }) => length)))
  const notes = [
    summary.notDownloaded > 0 && `Left out, as not downloaded yet: ${count(summary.notDownloaded, "invoice")}.`,
    summary.annulled > 0 && `Left out, as annulled: ${count(summary.annulled, "invoice")}.`,
    summary.toReread > 0 &&
      `Still to be read again after the upgrade, which serve or tick does: ${count(summary.toReread, "invoice")}. Until then simplified ones are left out.`,
    ...summary.flagged.map(
      ({ flag, invoices }) => `With ${flagWords[flag]} (--flag ${flag}): ${count(invoices, "invoice")}.`,
    ),
  ]
  return [
    `Company ${summary.companyId}, delivered from ${summary.from} to ${summary.to}, in forints`,
    "",
    table(rows, {
      direction: ({ direction }) => (direction === "OUTBOUND" ? "issued" : "received"),
      rate: ({ rate }) => rate.replace(/^[\d.]+(?= |$)/, percent),
      net: ({ netHuf }) => netHuf.padStart(width),
      vat: ({ vatHuf }) => vatHuf.padStart(width),
      gross: ({ grossHuf }) => grossHuf.padStart(width),
      invoices: ({ invoices }) => invoices,
    }),
    "",
    `VAT issued less received: ${summary.balanceHuf}`,
    ...notes.filter((note) => note !== false),
    "This is a check against the books, not a tax return.",
  ]
}
