import { BigDecimal, Effect } from "effect"
import { child, children, parseXml, textAt, type XmlNode } from "../shared/xml.ts"
import { normaliseBankAccount } from "./bank-account.ts"
import { InvoiceUnreadable } from "../nav/client/errors.ts"
import type { InvoiceContent, InvoiceLine, InvoicePartner, InvoiceVatTotal } from "./invoice.ts"
import { asDate, asDecimal, asIndex } from "../nav/client/xml-values.ts"

class WrongValue extends Error {}

/** A reader that refuses a value of the wrong type, since storing an invoice without its amount would mislead. */
const strict =
  <A>(read: (text: string) => A | null, expected: string) =>
  (node: XmlNode | undefined, ...path: ReadonlyArray<string>): A | null => {
    const text = textAt(node, ...path)
    const value = text === null ? null : read(text)
    if (text !== null && value === null) {
      throw new WrongValue(`its ${path.at(-1)} is "${text.slice(0, 40)}", which is not ${expected}`)
    }
    return value
  }

const decimalAt = strict(asDecimal, "a number")
const dateAt = strict(asDate, "a date")

/** The exact sum, or null unless every term is known. */
const sum = (terms: ReadonlyArray<string | null>): string | null => {
  const known = terms.filter((term) => term !== null)
  if (known.length === 0 || known.length < terms.length) return null
  const total = BigDecimal.sumAll(known.map(BigDecimal.fromStringUnsafe))
  // BigDecimal.format turns to exponents for long numbers.
  const scale = Math.max(2, total.scale)
  const { value } = BigDecimal.scale(total, scale)
  const digits = (value < 0n ? -value : value).toString().padStart(scale + 1, "0")
  return `${value < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

type Amount = readonly [inCurrency: string | null, inForints: string | null]

/** NAV states each amount twice: as `name` in the invoice's currency and as `nameHUF`. */
const amountAt = (node: XmlNode | undefined, name: string): Amount => [
  decimalAt(node, name),
  decimalAt(node, `${name}HUF`),
]

const unknown: Amount = [null, null]

/** Stated amounts stand even where they do not add up. Only a gross that is not stated is computed. */
const amounts = ([net, netHuf]: Amount, [vat, vatHuf]: Amount, [gross, grossHuf]: Amount) => ({
  net,
  vat,
  gross: gross ?? sum([net, vat]),
  netHuf,
  vatHuf,
  grossHuf: grossHuf ?? sum([netHuf, vatHuf]),
})

const vatTreatment = (rate: XmlNode | undefined) => ({
  vatRate:
    decimalAt(rate, "vatPercentage") ??
    decimalAt(rate, "vatContent") ??
    decimalAt(rate, "vatAmountMismatch", "vatRate"),
  vatCase:
    textAt(rate?.children[0], "case") ??
    textAt(rate, "marginSchemeIndicator") ??
    (child(rate, "vatDomesticReverseCharge") && "REVERSE_CHARGE") ??
    (child(rate, "noVatCharge") && "NO_VAT_CHARGE") ??
    // Version 2.0 gives an exemption as free text.
    textAt(rate, "vatExemption"),
})

const readLine = (line: XmlNode, index: number): InvoiceLine => {
  const normal = child(line, "lineAmountsNormal")
  const simplified = child(line, "lineAmountsSimplified")
  return {
    position: index + 1,
    lineNumber: decimalAt(line, "lineNumber"),
    description: textAt(line, "lineDescription"),
    quantity: decimalAt(line, "quantity"),
    unit: textAt(line, "unitOfMeasureOwn") ?? textAt(line, "unitOfMeasure"),
    unitPrice: decimalAt(line, "unitPrice"),
    discount: decimalAt(line, "lineDiscountData", "discountValue"),
    ...vatTreatment(child(normal ?? simplified, "lineVatRate")),
    ...amounts(
      amountAt(child(normal, "lineNetAmountData"), "lineNetAmount"),
      amountAt(child(normal, "lineVatData"), "lineVatAmount"),
      simplified
        ? amountAt(simplified, "lineGrossAmountSimplified")
        : amountAt(child(normal, "lineGrossAmountData"), "lineGrossAmountNormal"),
    ),
    operation: textAt(line, "lineModificationReference", "lineOperation"),
    originalLineNumber: decimalAt(line, "lineModificationReference", "lineNumberReference"),
  }
}

const readVatTotals = (summary: XmlNode | undefined): ReadonlyArray<InvoiceVatTotal> =>
  [...children(child(summary, "summaryNormal"), "summaryByVatRate"), ...children(summary, "summarySimplified")].map(
    (total, index) => ({
      position: index + 1,
      ...vatTreatment(child(total, "vatRate")),
      ...(total.name === "summarySimplified"
        ? amounts(unknown, unknown, amountAt(total, "vatContentGrossAmount"))
        : amounts(
            amountAt(child(total, "vatRateNetData"), "vatRateNetAmount"),
            amountAt(child(total, "vatRateVatData"), "vatRateVatAmount"),
            amountAt(child(total, "vatRateGrossData"), "vatRateGrossAmount"),
          )),
    }),
  )

const streetParts = [
  "additionalAddressDetail",
  "streetName",
  "publicPlaceCategory",
  "number",
  "building",
  "staircase",
  "floor",
  "door",
  "lotNumber",
]

/** `prefix` is how NAV begins the names of this partner's elements. */
const readPartner = (head: XmlNode, prefix: string, role: InvoicePartner["role"]): InvoicePartner | undefined => {
  const info = child(head, `${prefix}Info`)
  if (info === undefined) return undefined
  const ids = child(info, "customerVatData") ?? info
  const taxNumber = child(ids, `${prefix}TaxNumber`)
  const address = child(info, `${prefix}Address`)?.children[0]
  const givenAccount = textAt(info, `${prefix}BankAccountNumber`)
  const account = givenAccount === null ? undefined : normaliseBankAccount(givenAccount)
  return {
    role,
    name: textAt(info, `${prefix}Name`),
    taxNumber: textAt(taxNumber, "taxpayerId"),
    vatCode: textAt(taxNumber, "vatCode"),
    countyCode: textAt(taxNumber, "countyCode"),
    groupMemberTaxNumber: textAt(
      child(taxNumber, "groupMemberTaxNumber") ?? child(info, "groupMemberTaxNumber"),
      "taxpayerId",
    ),
    foreignTaxId: textAt(ids, "communityVatNumber") ?? textAt(ids, "thirdStateTaxId"),
    vatStatus: textAt(info, "customerVatStatus"),
    country: textAt(address, "countryCode"),
    postalCode: textAt(address, "postalCode"),
    city: textAt(address, "city"),
    street: streetParts.flatMap((part) => textAt(address, part) ?? []).join(" ") || null,
    bankAccount: account?.number ?? null,
    bankAccountValid: account?.valid ?? null,
  }
}

/** The invoices of a document: one, or several that each modify another invoice. */
export const invoicesIn = (root: XmlNode): ReadonlyArray<{ batchIndex: number | null; invoice: XmlNode | undefined }> =>
  (child(root, "invoiceMain")?.children ?? []).map((node) =>
    node.name === "batchInvoice"
      ? { batchIndex: asIndex(textAt(node, "batchIndex")), invoice: child(node, "invoice") }
      : { batchIndex: null, invoice: node },
  )

const readContent = (root: XmlNode, batchIndex: number | null): InvoiceContent => {
  const candidates = invoicesIn(root)
  if (root.name !== "InvoiceData" || candidates.length === 0) {
    throw new WrongValue("it is not in the layout of Online Számla 2.0 or 3.0")
  }
  const { invoice } =
    candidates.find((candidate) => candidate.batchIndex === batchIndex) ??
    candidates.find((candidate) => candidate.batchIndex === null) ??
    {}
  if (invoice === undefined) throw new WrongValue(`its batch has no invoice at index ${batchIndex}`)
  const head = child(invoice, "invoiceHead")
  const summary = child(invoice, "invoiceSummary")
  if (head === undefined || summary === undefined) throw new WrongValue("it has no head or no summary")

  const detail = child(head, "invoiceDetail")
  const supplier = readPartner(head, "supplier", "supplier")
  const customer = readPartner(head, "customer", "customer")
  const representative = readPartner(head, "fiscalRepresentative", "fiscal_representative")
  const vatTotals = readVatTotals(summary)
  const normal = child(summary, "summaryNormal")
  const [gross, grossHuf] = amountAt(child(summary, "summaryGrossData"), "invoiceGrossAmount")
  const simplifiedTotal = (key: "gross" | "grossHuf") => (normal ? null : sum(vatTotals.map((total) => total[key])))
  return {
    category: textAt(detail, "invoiceCategory"),
    issueDate: dateAt(root, "invoiceIssueDate"),
    deliveryDate: dateAt(detail, "invoiceDeliveryDate"),
    paymentDate: dateAt(detail, "paymentDate"),
    paymentMethod: textAt(detail, "paymentMethod"),
    supplierName: supplier?.name ?? null,
    customerTaxNumber: customer?.taxNumber ?? null,
    customerName: customer?.name ?? null,
    currency: textAt(detail, "currencyCode"),
    exchangeRate: decimalAt(detail, "exchangeRate"),
    ...amounts(amountAt(normal, "invoiceNetAmount"), amountAt(normal, "invoiceVatAmount"), [
      gross ?? simplifiedTotal("gross"),
      grossHuf ?? simplifiedTotal("grossHuf"),
    ]),
    originalNumber: textAt(invoice, "invoiceReference", "originalInvoiceNumber"),
    modificationIndex: asIndex(textAt(invoice, "invoiceReference", "modificationIndex")),
    partners: [supplier, customer, representative].filter((partner) => partner !== undefined),
    lines: children(child(invoice, "invoiceLines"), "line").map(readLine),
    vatTotals,
  }
}

/** Reads the invoice with this number and batch index from the XML that NAV handed out. */
export const readInvoice = (
  xml: string | Uint8Array,
  { number, batchIndex }: { readonly number: string; readonly batchIndex: number | null },
): Effect.Effect<InvoiceContent, InvoiceUnreadable> =>
  parseXml(xml).pipe(
    Effect.mapError(({ reason }) => new InvoiceUnreadable({ number, reason: `it is ${reason}` })),
    Effect.flatMap((root) =>
      Effect.try({
        try: () => readContent(root, batchIndex),
        catch: (error) =>
          new InvoiceUnreadable({ number, reason: error instanceof WrongValue ? error.message : String(error) }),
      }),
    ),
  )
