import { BigDecimal, Effect } from "effect"
import { invoicesIn, readInvoice } from "../invoices/invoice-xml.ts"
import { element, fields, parseXml, renderXml, textAt } from "../shared/xml.ts"

/** A party to a made-up invoice. */
export interface SimulatedPartner {
  readonly name: string
  /** 8 digits. */
  readonly taxNumber: string
  readonly bankAccount?: string
}

/** A made-up invoice in forints, at 27% VAT, from which the simulator writes valid XML. */
export interface SimulatedInvoice {
  readonly number: string
  readonly supplier: SimulatedPartner
  readonly customer: SimulatedPartner
  /** Amounts are decimals as text. Default: one line of 10,000 forints. */
  readonly lines?: ReadonlyArray<{
    readonly description: string
    readonly quantity?: string
    readonly unitPrice: string
  }>
}

/** What a digest row tells of an invoice. */
export interface DigestFacts {
  readonly number: string
  readonly batchIndex: number | null
  readonly category: string | null
  readonly issueDate: string | null
  readonly supplierTaxNumber: string
  readonly supplierName: string | null
  readonly customerTaxNumber: string | null
  readonly customerName: string | null
  readonly currency: string | null
  readonly net: string | null
  readonly vat: string | null
  readonly originalNumber: string | null
  readonly modificationIndex: number | null
}

const vatRate = "0.27"
const decimal = BigDecimal.fromStringUnsafe
const cents = (amount: BigDecimal.BigDecimal) => BigDecimal.round(amount, { scale: 2 })

const priced = (invoice: SimulatedInvoice) => {
  const lines = (invoice.lines ?? [{ description: "Szolgáltatás", unitPrice: "10000" }]).map((line) => {
    const net = cents(BigDecimal.multiply(decimal(line.quantity ?? "1"), decimal(line.unitPrice)))
    return { ...line, net, vat: cents(BigDecimal.multiply(net, decimal(vatRate))) }
  })
  return {
    lines,
    net: BigDecimal.sumAll(lines.map(({ net }) => net)),
    vat: BigDecimal.sumAll(lines.map(({ vat }) => vat)),
  }
}

const amount = (name: string, value: BigDecimal.BigDecimal) =>
  fields({ [name]: BigDecimal.format(value), [`${name}HUF`]: BigDecimal.format(value) })

const partner = (prefix: string, { name, bankAccount }: SimulatedPartner) => [
  element(`${prefix}Name`, [name]),
  element(`${prefix}Address`, [
    element(
      "base:simpleAddress",
      fields({
        "base:countryCode": "HU",
        "base:postalCode": "1000",
        "base:city": "Budapest",
        "base:additionalAddressDetail": "Minta utca 1.",
      }),
    ),
  ]),
  ...fields({ [`${prefix}BankAccountNumber`]: bankAccount }),
]

const taxNumber = (name: string, party: SimulatedPartner) =>
  element(name, fields({ "base:taxpayerId": party.taxNumber }))

/** The `InvoiceData` document of a made-up invoice. */
export const xmlOf = (invoice: SimulatedInvoice, issueDate: string): string => {
  const { lines, net, vat } = priced(invoice)
  const head = element("invoiceHead", [
    element("supplierInfo", [
      taxNumber("supplierTaxNumber", invoice.supplier),
      ...partner("supplier", invoice.supplier),
    ]),
    element("customerInfo", [
      element("customerVatStatus", ["DOMESTIC"]),
      element("customerVatData", [taxNumber("customerTaxNumber", invoice.customer)]),
      ...partner("customer", invoice.customer),
    ]),
    element(
      "invoiceDetail",
      fields({
        invoiceCategory: "NORMAL",
        invoiceDeliveryDate: issueDate,
        currencyCode: "HUF",
        exchangeRate: 1,
        paymentMethod: "TRANSFER",
        invoiceAppearance: "ELECTRONIC",
      }),
    ),
  ])
  const lineElements = lines.map((line, index) =>
    element("line", [
      ...fields({
        lineNumber: index + 1,
        lineExpressionIndicator: true,
        lineDescription: line.description,
        quantity: line.quantity ?? "1",
        unitOfMeasure: "PIECE",
        unitPrice: line.unitPrice,
      }),
      element("lineAmountsNormal", [
        element("lineNetAmountData", amount("lineNetAmount", line.net)),
        element("lineVatRate", fields({ vatPercentage: vatRate })),
        element("lineVatData", amount("lineVatAmount", line.vat)),
      ]),
    ]),
  )
  const summary = element("summaryNormal", [
    element("summaryByVatRate", [
      element("vatRate", fields({ vatPercentage: vatRate })),
      element("vatRateNetData", amount("vatRateNetAmount", net)),
      element("vatRateVatData", amount("vatRateVatAmount", vat)),
    ]),
    ...amount("invoiceNetAmount", net),
    ...amount("invoiceVatAmount", vat),
  ])
  const body = element("invoice", [
    head,
    lines.length > 0
      ? element("invoiceLines", [...fields({ mergedItemIndicator: false }), ...lineElements])
      : undefined,
    element("invoiceSummary", [summary]),
  ])
  return renderXml(
    element(
      "InvoiceData",
      [
        ...fields({ invoiceNumber: invoice.number, invoiceIssueDate: issueDate, completenessIndicator: false }),
        element("invoiceMain", [body]),
      ],
      { xmlns: "http://schemas.nav.gov.hu/OSA/3.0/data", "xmlns:base": "http://schemas.nav.gov.hu/OSA/3.0/base" },
    ),
  )
}

export const factsOf = (invoice: SimulatedInvoice, issueDate: string): DigestFacts => {
  const { net, vat } = priced(invoice)
  return {
    number: invoice.number,
    batchIndex: null,
    category: "NORMAL",
    issueDate,
    supplierTaxNumber: invoice.supplier.taxNumber,
    supplierName: invoice.supplier.name,
    customerTaxNumber: invoice.customer.taxNumber,
    customerName: invoice.customer.name,
    currency: "HUF",
    net: BigDecimal.format(net),
    vat: BigDecimal.format(vat),
    originalNumber: null,
    modificationIndex: null,
  }
}

/** One digest row for each invoice in an `InvoiceData` document. */
export const factsOfXml = Effect.fnUntraced(function* (xml: string) {
  const root = yield* parseXml(xml)
  const number = textAt(root, "invoiceNumber") ?? ""
  return yield* Effect.forEach(invoicesIn(root), ({ batchIndex }) =>
    Effect.map(readInvoice(xml, { number, batchIndex }), (content): DigestFacts => ({
      ...content,
      number,
      batchIndex,
      supplierTaxNumber: content.partners[0]?.taxNumber ?? "",
    })),
  )
})
