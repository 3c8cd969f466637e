import { BigDecimal, Effect } from "effect"
import { invoicesIn, readInvoice } from "../invoices/invoice-xml.ts"
import { element, fields, parseXml, renderXml, textAt } from "../shared/xml.ts"

/** A party to a made-up invoice. */
export interface SimulatedPartner {
  readonly name: string
  /** 8 digits. */
  readonly taxNumber: string
  readonly bankAccount?: string
  /** Where `taxNumber` is a VAT group's: the member's own 8 digits. */
  readonly groupMember?: string
}

/** A made-up invoice in forints, from which the simulator writes valid XML. */
export interface SimulatedInvoice {
  readonly number: string
  readonly supplier: SimulatedPartner
  readonly customer: SimulatedPartner
  /** Amounts are decimals as text. Default: one line of 10,000 forints. */
  readonly lines?: ReadonlyArray<{
    readonly description: string
    readonly quantity?: string
    readonly unitPrice: string
    /** A fraction, or `AAM` for an exempt line. Default: 0.27. */
    readonly vatRate?: string
    readonly discount?: string
  }>
  /** A day such as 2026-01-31. Default: the day of issue. */
  readonly deliveryDate?: string
  readonly cashAccounting?: boolean
  /** The invoice that this one modifies, and which modification of it this is. */
  readonly modifies?: { readonly number: string; readonly index: number }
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
  readonly supplierGroupMember: string | null
  readonly customerGroupMember: string | null
  readonly deliveryDate: string | null
  readonly currency: string | null
  readonly net: string | null
  readonly vat: string | null
  readonly originalNumber: string | null
  readonly modificationIndex: number | null
}

const exempt = "AAM"
const decimal = BigDecimal.fromStringUnsafe
const cents = (amount: BigDecimal.BigDecimal) => BigDecimal.round(amount, { scale: 2 })

type Priced = Readonly<Record<"net" | "vat", BigDecimal.BigDecimal>>

const totalOf = (lines: ReadonlyArray<Priced>): Priced => ({
  net: BigDecimal.sumAll(lines.map(({ net }) => net)),
  vat: BigDecimal.sumAll(lines.map(({ vat }) => vat)),
})

const priced = (invoice: SimulatedInvoice) => {
  const lines = (invoice.lines ?? [{ description: "Szolgáltatás", unitPrice: "10000" }]).map((line) => {
    const { quantity = "1", discount = "0", vatRate = "0.27" } = line
    const price = cents(BigDecimal.multiply(decimal(quantity), decimal(line.unitPrice)))
    const net = BigDecimal.subtract(price, decimal(discount))
    return { ...line, vatRate, net, vat: cents(BigDecimal.multiply(net, decimal(vatRate === exempt ? "0" : vatRate))) }
  })
  return { lines, ...totalOf(lines) }
}

const rate = (name: string, vatRate: string) =>
  element(
    name,
    vatRate === exempt
      ? [element("vatExemption", fields({ case: exempt, reason: "Alanyi adómentes" }))]
      : fields({ vatPercentage: vatRate }),
  )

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

const groupMember = ({ groupMember: member }: SimulatedPartner) =>
  member === undefined ? undefined : element("groupMemberTaxNumber", fields({ "base:taxpayerId": member }))

const taxNumber = (name: string, party: SimulatedPartner) =>
  element(name, [
    ...fields({ "base:taxpayerId": party.taxNumber }),
    name === "customerTaxNumber" ? groupMember(party) : undefined,
  ])

/** The `InvoiceData` document of a made-up invoice. */
export const xmlOf = (invoice: SimulatedInvoice, issueDate: string): string => {
  const { lines, net, vat } = priced(invoice)
  const head = element("invoiceHead", [
    element("supplierInfo", [
      taxNumber("supplierTaxNumber", invoice.supplier),
      groupMember(invoice.supplier),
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
        invoiceDeliveryDate: invoice.deliveryDate ?? issueDate,
        currencyCode: "HUF",
        exchangeRate: 1,
        paymentMethod: "TRANSFER",
        cashAccountingIndicator: invoice.cashAccounting,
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
      line.discount === undefined ? undefined : element("lineDiscountData", fields({ discountValue: line.discount })),
      element("lineAmountsNormal", [
        element("lineNetAmountData", amount("lineNetAmount", line.net)),
        rate("lineVatRate", line.vatRate),
        element("lineVatData", amount("lineVatAmount", line.vat)),
      ]),
    ]),
  )
  const rates = lines.length === 0 ? ["0.27"] : [...new Set(lines.map(({ vatRate }) => vatRate))]
  const summary = element("summaryNormal", [
    ...rates.map((vatRate) => {
      const total = totalOf(lines.filter((line) => line.vatRate === vatRate))
      return element("summaryByVatRate", [
        rate("vatRate", vatRate),
        element("vatRateNetData", amount("vatRateNetAmount", total.net)),
        element("vatRateVatData", amount("vatRateVatAmount", total.vat)),
      ])
    }),
    ...amount("invoiceNetAmount", net),
    ...amount("invoiceVatAmount", vat),
  ])
  const { modifies } = invoice
  const body = element("invoice", [
    modifies &&
      element(
        "invoiceReference",
        fields({
          originalInvoiceNumber: modifies.number,
          modifyWithoutMaster: false,
          modificationIndex: modifies.index,
        }),
      ),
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
    supplierGroupMember: invoice.supplier.groupMember ?? null,
    customerGroupMember: invoice.customer.groupMember ?? null,
    deliveryDate: invoice.deliveryDate ?? issueDate,
    currency: "HUF",
    net: BigDecimal.format(net),
    vat: BigDecimal.format(vat),
    originalNumber: invoice.modifies?.number ?? null,
    modificationIndex: invoice.modifies?.index ?? null,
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
