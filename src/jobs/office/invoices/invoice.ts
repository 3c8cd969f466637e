import { Schema } from "effect"
import { Instant } from "../../../http.ts"
import { directions } from "../nav/client/protocol.ts"

const Text = Schema.NullOr(Schema.String)
const DayOrNull = Text.annotate({ description: "A date, as 2026-01-31" })
const Decimal = Text.annotate({ description: "An exact decimal, as text" })
const Index = Schema.NullOr(Schema.Int)

const amounts = { net: Decimal, vat: Decimal, gross: Decimal, netHuf: Decimal, vatHuf: Decimal, grossHuf: Decimal }

/** Why no plain rate applies. */
export const VatTreatment = Schema.Literals([
  "exempt",
  "outOfScope",
  "reverseCharge",
  "marginScheme",
  "mismatch",
  "notCharged",
])
export type VatTreatment = typeof VatTreatment.Type

/** The first three can move an invoice to another VAT period. With `totalsDiffer`, its summary by rate misses its own total. */
export const invoiceFlags = ["cashAccounting", "advance", "periodicSettlement", "totalsDiffer"] as const
export const InvoiceFlag = Schema.Literals(invoiceFlags)

const vatTreatment = {
  /** A fraction of the net amount: 0.27. */
  vatRate: Decimal,
  /** On a simplified invoice: the VAT's share of the gross amount, such as 0.2126. */
  vatContent: Decimal,
  /** Where no plain rate applies: NAV's code for why, such as `AAM`, or `REVERSE_CHARGE`. */
  vatCase: Text,
  vatTreatment: Schema.NullOr(VatTreatment),
  /** The issuer's own words for the case. */
  vatReason: Text,
}

/** A party to an invoice. A private person has no name, address or tax number. */
export const InvoicePartner = Schema.Struct({
  role: Schema.Literals(["supplier", "customer", "fiscal_representative"]),
  name: Text,
  taxNumber: Text,
  vatCode: Text,
  countyCode: Text,
  groupMemberTaxNumber: Text,
  /** A community VAT number or a third state's tax id. */
  foreignTaxId: Text,
  vatStatus: Text,
  country: Text,
  postalCode: Text,
  city: Text,
  street: Text,
  bankAccount: Text,
  bankAccountValid: Schema.NullOr(Schema.Boolean),
}).annotate({ identifier: "InvoicePartner" })
export type InvoicePartner = typeof InvoicePartner.Type

/** One line of an invoice. */
export const InvoiceLine = Schema.Struct({
  position: Schema.Int,
  lineNumber: Decimal,
  description: Text,
  quantity: Decimal,
  unit: Text,
  unitPrice: Decimal,
  discount: Decimal,
  discountRate: Decimal,
  discountDescription: Text,
  advance: Schema.Boolean,
  ...vatTreatment,
  ...amounts,
  /** The line states no VAT, so it was given its share of the invoice's. */
  derived: Schema.Boolean,
  /** On a modifying invoice: `CREATE` or `MODIFY`, and the line of the original that it concerns. */
  operation: Text,
  originalLineNumber: Decimal,
}).annotate({ identifier: "InvoiceLine" })
export type InvoiceLine = typeof InvoiceLine.Type

/** An invoice's total at one VAT rate. */
export const InvoiceVatTotal = Schema.Struct({ position: Schema.Int, ...vatTreatment, ...amounts }).annotate({
  identifier: "InvoiceVatTotal",
})
export type InvoiceVatTotal = typeof InvoiceVatTotal.Type

/** What an invoice says about itself as a whole. */
const facts = {
  category: Text,
  issueDate: DayOrNull,
  deliveryDate: DayOrNull,
  paymentDate: DayOrNull,
  paymentMethod: Text,
  supplierName: Text,
  customerTaxNumber: Text,
  customerName: Text,
  currency: Text,
  exchangeRate: Decimal,
  ...amounts,
  originalNumber: Text,
  modificationIndex: Index,
  /** The member's tax number, where that party is a VAT group. */
  supplierGroupMember: Text,
  customerGroupMember: Text,
  /** `PAPER`, `ELECTRONIC`, `EDI` or `UNKNOWN`. */
  appearance: Text,
  /** The period that it settles. */
  deliveryFrom: DayOrNull,
  deliveryTo: DayOrNull,
  flags: Schema.Array(InvoiceFlag),
}

const parts = {
  partners: Schema.Array(InvoicePartner),
  lines: Schema.Array(InvoiceLine),
  vatTotals: Schema.Array(InvoiceVatTotal),
}

/** All that is read from an invoice's XML. */
export type InvoiceContent = Schema.Struct<typeof facts & typeof parts>["Type"]

/** A stored invoice. Until it is downloaded it has only what NAV's digest gave. */
export const Invoice = Schema.Struct({
  id: Schema.Int,
  companyId: Schema.String,
  direction: Schema.Literals(directions),
  number: Schema.String,
  supplierTaxNumber: Schema.String,
  batchIndex: Index,
  operation: Text,
  ...facts,
  labels: Schema.Array(Schema.String),
  reportedAt: Schema.NullOr(Instant),
  downloaded: Schema.Boolean,
  lineCount: Schema.Int,
  /** Why the last download failed. */
  downloadError: Text,
  localizedDownloadError: Schema.NullOr(Schema.Record(Schema.String, Schema.String)),
  /** When a person marked it as annulled at NAV. It then counts in no total. */
  annulledAt: Schema.NullOr(Instant),
}).annotate({ identifier: "Invoice" })
export type Invoice = typeof Invoice.Type

/** A stored invoice with its partners, lines and totals by VAT rate. */
export const InvoiceDetail = Schema.Struct({
  ...Invoice.fields,
  ...parts,
  /** The original and its modifications in order, this one included. Empty where it stands alone. */
  chain: Schema.Array(Invoice),
}).annotate({ identifier: "InvoiceDetail" })
export type InvoiceWithParts = Omit<InvoiceDetail, "chain">
export type InvoiceDetail = typeof InvoiceDetail.Type
