import { Effect } from "effect"
import { child, children, parseXml, textAt, type XmlNode } from "../shared/xml.ts"
import { normaliseBankAccount } from "./bank-account.ts"
import { InvoiceUnreadable } from "../nav/client/errors.ts"
import type { InvoiceContent, InvoiceLine, InvoicePartner, InvoiceVatTotal, VatTreatment } from "./invoice.ts"
import { minus, sum } from "./decimal.ts"
import { completeLines, completeTotal, rateOfContent } from "./vat-amounts.ts"
import { asDate, asDecimal, asIndex, isTrue } from "../nav/client/xml-values.ts"

/** Raise it when this file reads more or better, and every stored invoice is read again from its kept XML. */
export const readerVersion = 1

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

/** By the name of NAV's element, with a case for those that carry none. */
const treatments = new Map<string, readonly [VatTreatment, string?]>([
  ["vatExemption", ["exempt"]],
  ["vatOutOfScope", ["outOfScope", "OUT_OF_SCOPE"]],
  ["vatDomesticReverseCharge", ["reverseCharge", "REVERSE_CHARGE"]],
  ["marginSchemeIndicator", ["marginScheme"]],
  ["vatAmountMismatch", ["mismatch"]],
  ["noVatCharge", ["notCharged", "NO_VAT_CHARGE"]],
])

/** How a line's amounts, or a total, are taxed. A simplified invoice gives a VAT content wherever others give a rate. */
const vatTreatment = (amounts: XmlNode | undefined) => {
  const rate = child(amounts, "lineVatRate") ?? child(amounts, "vatRate")
  const choice = rate?.children[0]
  const [treatment = null, ownCase] = treatments.get(choice?.name ?? "") ?? []
  const share =
    decimalAt(rate, "vatPercentage") ??
    decimalAt(rate, "vatContent") ??
    decimalAt(rate, "vatAmountMismatch", "vatRate") ??
    // Version 2.0 has the content outside a rate.
    decimalAt(amounts, "lineVatContent") ??
    decimalAt(amounts, "vatContent")
  const isContent = share !== null && (choice?.name === "vatContent" || amounts?.name.endsWith("Simplified") === true)
  return {
    vatRate: isContent ? rateOfContent(share) : share,
    vatContent: isContent ? share : null,
    // The margin scheme's case is the element's text. So is an exemption in version 2.0.
    vatCase: treatment && (textAt(choice, "case") ?? ownCase ?? textAt(choice)),
    vatTreatment: treatment,
    vatReason: textAt(choice, "reason"),
  }
}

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
    discountRate: decimalAt(line, "lineDiscountData", "discountRate"),
    discountDescription: textAt(line, "lineDiscountData", "discountDescription"),
    advance: isTrue(textAt(child(line, "advanceData") ?? line, "advanceIndicator")),
    derived: false,
    ...vatTreatment(normal ?? simplified),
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
      ...vatTreatment(total),
      ...(total.name === "summarySimplified"
        ? amounts(unknown, unknown, amountAt(total, "vatContentGrossAmount"))
        : amounts(
            amountAt(child(total, "vatRateNetData"), "vatRateNetAmount"),
            amountAt(child(total, "vatRateVatData"), "vatRateVatAmount"),
            amountAt(child(total, "vatRateGrossData"), "vatRateGrossAmount"),
          )),
    }),
  )

/** A simplified invoice states at most its gross total. The rest is the sum of its rates. */
const readTotals = (summary: XmlNode, vatTotals: ReadonlyArray<InvoiceVatTotal>) => {
  const normal = child(summary, "summaryNormal")
  const [gross, grossHuf] = amountAt(child(summary, "summaryGrossData"), "invoiceGrossAmount")
  if (normal)
    return amounts(amountAt(normal, "invoiceNetAmount"), amountAt(normal, "invoiceVatAmount"), [gross, grossHuf])
  const ofRates = (field: "net" | "vat" | "netHuf" | "vatHuf") => sum(vatTotals.map((total) => total[field]))
  return amounts([ofRates("net"), ofRates("netHuf")], [ofRates("vat"), ofRates("vatHuf")], [gross, grossHuf])
}

/** Whether the forint amounts by rate miss the invoice's own total by more than rounding can explain. */
const totalsDiffer = (totals: ReturnType<typeof amounts>, vatTotals: ReadonlyArray<InvoiceVatTotal>) =>
  (["netHuf", "vatHuf"] as const).some((field) => {
    const [stated, ofRates] = [totals[field], sum(vatTotals.map((total) => total[field]))]
    return stated !== null && ofRates !== null && Math.abs(Number(minus(stated, ofRates))) > vatTotals.length
  })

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
  const currency = textAt(detail, "currencyCode")
  const vatTotals = readVatTotals(summary).map((total) => completeTotal(total, currency))
  const lines = completeLines(children(child(invoice, "invoiceLines"), "line").map(readLine), vatTotals, currency)
  const totals = readTotals(summary, vatTotals)
  const flags = [
    isTrue(textAt(detail, "cashAccountingIndicator")) && "cashAccounting",
    lines.some(({ advance }) => advance) && "advance",
    isTrue(textAt(detail, "periodicalSettlement")) && "periodicSettlement",
    totalsDiffer(totals, vatTotals) && "totalsDiffer",
  ] as const
  return {
    category: textAt(detail, "invoiceCategory"),
    issueDate: dateAt(root, "invoiceIssueDate"),
    deliveryDate: dateAt(detail, "invoiceDeliveryDate"),
    paymentDate: dateAt(detail, "paymentDate"),
    paymentMethod: textAt(detail, "paymentMethod"),
    supplierName: supplier?.name ?? null,
    customerTaxNumber: customer?.taxNumber ?? null,
    customerName: customer?.name ?? null,
    currency,
    exchangeRate: decimalAt(detail, "exchangeRate"),
    ...totals,
    originalNumber: textAt(invoice, "invoiceReference", "originalInvoiceNumber"),
    modificationIndex: asIndex(textAt(invoice, "invoiceReference", "modificationIndex")),
    supplierGroupMember: supplier?.groupMemberTaxNumber ?? null,
    customerGroupMember: customer?.groupMemberTaxNumber ?? null,
    appearance: textAt(detail, "invoiceAppearance"),
    deliveryFrom: asDate(textAt(detail, "invoiceDeliveryPeriodStart")),
    deliveryTo: asDate(textAt(detail, "invoiceDeliveryPeriodEnd")),
    flags: flags.filter((flag) => flag !== false),
    partners: [supplier, customer, representative].filter((partner) => partner !== undefined),
    lines,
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
