// The columns that the CSV export and the hand-over's workbook share. The CSV's are promised: add new ones at the end.
import type { Language } from "../shared/words.ts"
import type { InvoiceLine, InvoiceVatTotal, InvoiceWithParts } from "./invoice.ts"
import { hungarianUnits } from "./units.ts"
import { differences } from "./vat-amounts.ts"

export interface Column<Row> {
  readonly header: Readonly<Record<Language, string>>
  readonly type: "text" | "number" | "amount" | "date"
  readonly read: (row: Row, language: Language) => string | number | null | undefined
}

/** Makes the columns of a table whose rows are `Row`. */
export const columnsFor = <Row>() => {
  const ofType =
    (type: Column<Row>["type"]) =>
    (en: string, hu: string, read: Column<Row>["read"]): Column<Row> => ({ header: { en, hu }, type, read })
  return { text: ofType("text"), number: ofType("number"), amount: ofType("amount"), date: ofType("date") }
}

const hungarianWords = new Map(
  Object.entries({
    INBOUND: "bejövő",
    OUTBOUND: "kimenő",
    CREATE: "eredeti",
    MODIFY: "módosító",
    STORNO: "sztornó",
    NORMAL: "normál",
    SIMPLIFIED: "egyszerűsített",
    AGGREGATE: "gyűjtő",
    TRANSFER: "átutalás",
    CASH: "készpénz",
    CARD: "bankkártya",
    VOUCHER: "utalvány",
    OTHER: "egyéb",
    REVERSE_CHARGE: "fordított adózás",
    NO_VAT_CHARGE: "nincs felszámított áfa",
    OUT_OF_SCOPE: "hatályon kívüli",
    UNKNOWN: "ismeretlen",
    TRAVEL_AGENCY: "utazási iroda",
    SECOND_HAND: "használt cikk",
    ARTWORK: "műalkotás",
    ANTIQUES: "gyűjteménydarab, régiség",
    ...hungarianUnits,
    cashAccounting: "pénzforgalmi",
    advance: "előleg",
    periodicSettlement: "időszakos elszámolás",
    totalsDiffer: "eltérő összesítő",
    yes: "igen",
    no: "nem",
  }),
)

/** One of NAV's codes, or of ours: as it is in English, and in words in Hungarian. */
export const word = (code: string | null | undefined, language: Language) =>
  (language === "hu" ? hungarianWords.get(code ?? "") : undefined) ?? code

const yesOrNo = (value: boolean, language: Language) => word(value ? "yes" : "no", language)

/** An invoice's row, or that of one of its lines. */
export interface InvoiceRow {
  readonly invoice: InvoiceWithParts
  readonly line?: Partial<InvoiceLine> | undefined
}

const { text, number, amount, date } = columnsFor<InvoiceRow>()

/** In groups of eight: a spreadsheet would round 24 bare digits. */
const account = ({ invoice }: InvoiceRow, role: string) =>
  invoice.partners.find((partner) => partner.role === role)?.bankAccount?.replace(/^(\d{8})(\d{8})(\d{8})$/, "$1-$2-$3")

const identity = [
  text("company", "Cég", ({ invoice }) => invoice.companyId),
  text("direction", "Irány", ({ invoice }, language) => word(invoice.direction, language)),
  text("number", "Számlaszám", ({ invoice }) => invoice.number),
  number("batch_index", "Sorszám a kötegben", ({ invoice }) => invoice.batchIndex),
  text("operation", "Művelet", ({ invoice }, language) => word(invoice.operation, language)),
  text("original_number", "Eredeti számla", ({ invoice }) => invoice.originalNumber),
  date("issue_date", "Kelt", ({ invoice }) => invoice.issueDate),
  date("delivery_date", "Teljesítés", ({ invoice }) => invoice.deliveryDate),
  date("payment_date", "Fizetési határidő", ({ invoice }) => invoice.paymentDate),
  text("payment_method", "Fizetési mód", ({ invoice }, language) => word(invoice.paymentMethod, language)),
  text("supplier_name", "Eladó neve", ({ invoice }) => invoice.supplierName),
  text("supplier_tax_number", "Eladó adószáma", ({ invoice }) => invoice.supplierTaxNumber),
  text("supplier_bank_account", "Eladó bankszámlája", (row) => account(row, "supplier")),
  text("customer_name", "Vevő neve", ({ invoice }) => invoice.customerName),
  text("customer_tax_number", "Vevő adószáma", ({ invoice }) => invoice.customerTaxNumber),
  text("customer_bank_account", "Vevő bankszámlája", (row) => account(row, "customer")),
  text("labels", "Címkék", ({ invoice }) => invoice.labels.join(", ")),
  text("downloaded", "Letöltve", ({ invoice }, language) => yesOrNo(invoice.downloaded, language)),
  text("currency", "Pénznem", ({ invoice }) => invoice.currency),
  number("exchange_rate", "Árfolyam", ({ invoice }) => invoice.exchangeRate),
]

type Amounts = Partial<Pick<InvoiceVatTotal, "net" | "vat" | "gross" | "netHuf" | "vatHuf" | "grossHuf">>

/** An annulled invoice has none, so that summing a column leaves it out, as the VAT summary does. */
const amounts = (of: (row: InvoiceRow) => Amounts | undefined) => {
  const read = (field: keyof Amounts) => (row: InvoiceRow) => (row.invoice.annulledAt ? null : of(row)?.[field])
  return [
    amount("net", "Nettó", read("net")),
    amount("vat", "Áfa", read("vat")),
    amount("gross", "Bruttó", read("gross")),
    amount("net_huf", "Nettó (Ft)", read("netHuf")),
    amount("vat_huf", "Áfa (Ft)", read("vatHuf")),
    amount("gross_huf", "Bruttó (Ft)", read("grossHuf")),
  ]
}

const remarks = [
  text("category", "Számla típusa", ({ invoice }, language) => word(invoice.category, language)),
  text("annulled", "Érvénytelenítve", ({ invoice }, language) => yesOrNo(invoice.annulledAt !== null, language)),
  text("flags", "Jelzések", ({ invoice }, language) => invoice.flags.map((flag) => word(flag, language)).join(", ")),
  text("supplier_group_member", "Eladó csoporttag", ({ invoice }) => invoice.supplierGroupMember),
  text("customer_group_member", "Vevő csoporttag", ({ invoice }) => invoice.customerGroupMember),
]

export const invoiceColumns = [...identity, ...amounts(({ invoice }) => invoice), ...remarks]

export const invoiceLineColumns = [
  ...identity,
  number("line", "Tétel", ({ line }) => line?.position),
  text("description", "Megnevezés", ({ line }) => line?.description),
  number("quantity", "Mennyiség", ({ line }) => line?.quantity),
  text("unit", "Egység", ({ line }, language) => word(line?.unit, language)),
  number("unit_price", "Egységár", ({ line }) => line?.unitPrice),
  number("vat_rate", "Áfakulcs", ({ line }) => line?.vatRate),
  text("vat_case", "Áfaeset", ({ line }, language) => word(line?.vatCase, language)),
  ...amounts(({ line }) => line),
  ...remarks,
  amount("discount", "Engedmény", ({ line }) => line?.discount),
  number("discount_rate", "Engedmény mértéke", ({ line }) => line?.discountRate),
  number("vat_content", "Áfatartalom", ({ line }) => line?.vatContent),
  text("derived", "Számított áfa", ({ line }, language) => line && yesOrNo(line.derived === true, language)),
]

const differenceText = { en: "Difference from the invoice's own summary", hu: "Eltérés a számla összesítőjétől" }

/** An invoice's lines, and a further row for each rate at which they do not add up to its own summary. */
export const lineRowsOf = (invoice: InvoiceWithParts, language: Language): ReadonlyArray<InvoiceRow> => {
  const rest = differences(invoice.lines, invoice.vatTotals).map((difference) => ({
    ...difference,
    description: differenceText[language],
    derived: true,
  }))
  const lines = [...invoice.lines, ...rest]
  // An invoice with no lines still gets a row, or it would seem to be missing.
  return lines.length === 0 ? [{ invoice }] : lines.map((line) => ({ invoice, line }))
}
