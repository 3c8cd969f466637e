import { Effect, Option, Stream } from "effect"
import Papa from "papaparse"
import type { InvoiceFilter } from "./api.ts"
import type { InvoiceDetail, InvoiceLine } from "./invoice.ts"
import { listInvoices, withDetails } from "./invoices.ts"

/** A leading apostrophe keeps a spreadsheet from running the text as a formula. */
const text = (value: string | null) =>
  /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/.test(value ?? "") ? `'${value}` : (value ?? "")

const decimal = (value: string | null) => value?.replace(".", ",") ?? ""

/** In groups of eight: a spreadsheet would round 24 bare digits. */
const account = (invoice: InvoiceDetail, role: string) =>
  text(invoice.partners.find((partner) => partner.role === role)?.bankAccount ?? null).replace(
    /^(\d{8})(\d{8})(\d{8})$/,
    "$1-$2-$3",
  )

type Columns<Row> = Readonly<Record<string, (row: Row) => string | number>>

const identityColumns: Columns<InvoiceDetail> = {
  company: (invoice) => text(invoice.companyId),
  direction: (invoice) => invoice.direction,
  number: (invoice) => text(invoice.number),
  batch_index: (invoice) => invoice.batchIndex ?? "",
  operation: (invoice) => text(invoice.operation),
  original_number: (invoice) => text(invoice.originalNumber),
  issue_date: (invoice) => text(invoice.issueDate),
  delivery_date: (invoice) => text(invoice.deliveryDate),
  payment_date: (invoice) => text(invoice.paymentDate),
  payment_method: (invoice) => text(invoice.paymentMethod),
  supplier_name: (invoice) => text(invoice.supplierName),
  supplier_tax_number: (invoice) => text(invoice.supplierTaxNumber),
  supplier_bank_account: (invoice) => account(invoice, "supplier"),
  customer_name: (invoice) => text(invoice.customerName),
  customer_tax_number: (invoice) => text(invoice.customerTaxNumber),
  customer_bank_account: (invoice) => account(invoice, "customer"),
  labels: (invoice) => text(invoice.labels.join(", ")),
  downloaded: (invoice) => (invoice.downloaded ? "yes" : "no"),
  currency: (invoice) => text(invoice.currency),
  exchange_rate: (invoice) => decimal(invoice.exchangeRate),
}

const amountColumns: Columns<InvoiceDetail | InvoiceLine> = {
  net: (row) => decimal(row.net),
  vat: (row) => decimal(row.vat),
  gross: (row) => decimal(row.gross),
  net_huf: (row) => decimal(row.netHuf),
  vat_huf: (row) => decimal(row.vatHuf),
  gross_huf: (row) => decimal(row.grossHuf),
}

const lineColumns: Columns<InvoiceLine> = {
  line: (line) => line.position,
  description: (line) => text(line.description),
  quantity: (line) => decimal(line.quantity),
  unit: (line) => text(line.unit),
  unit_price: (line) => decimal(line.unitPrice),
  vat_rate: (line) => decimal(line.vatRate),
  vat_case: (line) => text(line.vatCase),
  ...amountColumns,
}

const cells = <Row>(columns: Columns<Row>, row: Row | undefined) =>
  Object.values(columns).map((read) => (row === undefined ? "" : read(row)))

const rowsOf = (invoice: InvoiceDetail, byLine: boolean) => {
  const identity = cells(identityColumns, invoice)
  if (!byLine) return [[...identity, ...cells(amountColumns, invoice)]]
  // An invoice with no lines still gets a row, or it would seem to be missing.
  return (invoice.lines.length > 0 ? invoice.lines : [undefined]).map((line) => [
    ...identity,
    ...cells(lineColumns, line),
  ])
}

const csv = (rows: Array<Array<string | number>>) =>
  rows.length === 0 ? "" : `${Papa.unparse(rows, { delimiter: ";" })}\r\n`

const pageSize = 500

/** Invoices, or their lines, as CSV for Hungarian Excel: a byte-order mark, semicolons and decimal commas. */
export const exportInvoices = ({
  lines = false,
  ...filter
}: InvoiceFilter & { readonly lines?: boolean | undefined } = {}) => {
  const header = Object.keys({ ...identityColumns, ...(lines ? lineColumns : amountColumns) })
  const pages = Stream.paginate(Number.MAX_SAFE_INTEGER, (before) =>
    listInvoices({ ...filter, before, limit: pageSize }).pipe(
      Effect.flatMap(withDetails),
      Effect.map((invoices) => {
        const next = Option.fromUndefinedOr(invoices[pageSize - 1]?.id)
        return [[csv(invoices.flatMap((invoice) => rowsOf(invoice, lines)))], next] as const
      }),
    ),
  )
  return Stream.concat(Stream.make(`\uFEFF${csv([header])}`), pages)
}
