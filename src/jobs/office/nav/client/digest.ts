import { child, textAt, type XmlNode } from "../../shared/xml.ts"
import { asDate, asDecimal, asIndex, asInstant } from "./xml-values.ts"

/** One row of NAV's digest. Amounts are exact decimals as text. */
export interface InvoiceHeader {
  readonly number: string
  readonly supplierTaxNumber: string
  /** The invoice's place in a document that modifies several invoices at once. */
  readonly batchIndex: number | null
  /** Changes when the number is reported anew. */
  readonly transactionId: string | null
  /** When NAV stored the report. */
  readonly reportedAt: string | null
  readonly operation: string | null
  readonly category: string | null
  readonly issueDate: string | null
  readonly deliveryDate: string | null
  readonly paymentDate: string | null
  readonly paymentMethod: string | null
  readonly supplierName: string | null
  readonly customerTaxNumber: string | null
  readonly customerName: string | null
  /** The members, where a party is a VAT group. */
  readonly supplierGroupMember?: string | null
  readonly customerGroupMember?: string | null
  readonly currency: string | null
  readonly net: string | null
  readonly vat: string | null
  readonly netHuf: string | null
  readonly vatHuf: string | null
  readonly originalNumber: string | null
  readonly modificationIndex: number | null
}

/**
 * Reads a digest row, or gives undefined where it does not say which invoice it is. A wrong value elsewhere is left
 * out, so that it cannot hold back the page: the download supplies it.
 */
export const readInvoiceHeader = (row: XmlNode): InvoiceHeader | undefined => {
  const text = (name: string) => textAt(row, name)
  // Not trimmed: NAV finds an invoice only by the very number that was reported.
  const number = child(row, "invoiceNumber")?.text ?? ""
  const supplierTaxNumber = text("supplierTaxNumber") ?? ""
  if (number.trim() === "" || number.length > 200 || !/^\d{8}$/.test(supplierTaxNumber)) return undefined
  return {
    number,
    supplierTaxNumber,
    batchIndex: asIndex(text("batchIndex")),
    transactionId: text("transactionId"),
    reportedAt: asInstant(text("insDate")),
    operation: text("invoiceOperation"),
    category: text("invoiceCategory"),
    issueDate: asDate(text("invoiceIssueDate")),
    deliveryDate: asDate(text("invoiceDeliveryDate")),
    paymentDate: asDate(text("paymentDate")),
    paymentMethod: text("paymentMethod"),
    supplierName: text("supplierName"),
    customerTaxNumber: text("customerTaxNumber"),
    customerName: text("customerName"),
    supplierGroupMember: text("supplierGroupMemberTaxNumber"),
    customerGroupMember: text("customerGroupMemberTaxNumber"),
    currency: text("currency"),
    net: asDecimal(text("invoiceNetAmount")),
    vat: asDecimal(text("invoiceVatAmount")),
    netHuf: asDecimal(text("invoiceNetAmountHUF")),
    vatHuf: asDecimal(text("invoiceVatAmountHUF")),
    originalNumber: text("originalInvoiceNumber"),
    modificationIndex: asIndex(text("modificationIndex")),
  }
}
