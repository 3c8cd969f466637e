import { Effect, Stream } from "effect"
import Papa from "papaparse"
import { csvOf } from "../../../../src/jobs/office/invoices/csv.ts"
import { listInvoices } from "../../../../src/jobs/office/invoices/invoices.ts"
import { type Selection, selectInvoiceIds } from "../../../../src/jobs/office/invoices/select.ts"
import { TestEngine } from "../../../../src/testing/index.ts"

/** Long enough for the first scheduled sync and its downloads. */
export const synced = TestEngine.advance("11 minutes")

export const numbersOf = (selection: Selection) =>
  Effect.map(listInvoices(selection), (invoices) => invoices.map(({ number }) => number))

export const exportInvoices = (selection: Selection & Parameters<typeof csvOf>[1] = {}) =>
  Stream.unwrap(Effect.map(selectInvoiceIds(selection), (ids) => csvOf(ids, selection)))

export const exportedRows = (selection: Parameters<typeof exportInvoices>[0]) =>
  Effect.map(
    Stream.mkString(exportInvoices(selection)),
    (csv) => Papa.parse<Record<string, string>>(csv, { delimiter: ";", header: true, skipEmptyLines: true }).data,
  )

/** The sum of some amounts in fillér, whether they have a decimal point or a comma. */
export const filler = (amounts: ReadonlyArray<string | null | undefined>) =>
  amounts.reduce((sum, amount) => sum + Math.round(Number(amount?.replace(",", ".") ?? 0) * 100), 0)

const twice = (name: string, amount: number, rate = 1) =>
  `<${name}>${amount}</${name}><${name}HUF>${amount * rate}</${name}HUF>`

export const taxed = {
  percent: (rate: string) => `<vatPercentage>${rate}</vatPercentage>`,
  content: (share: string) => `<vatContent>${share}</vatContent>`,
  exempt: "<vatExemption><case>TAM</case><reason>Tárgyi adómentes</reason></vatExemption>",
  outOfScope: "<vatOutOfScope><case>ATK</case><reason>Áfa hatályán kívül</reason></vatOutOfScope>",
  reverse: "<vatDomesticReverseCharge>true</vatDomesticReverseCharge>",
}

/** The lines at one rate, which state no VAT. With `vat` they are net amounts, and without it a simplified invoice's gross. */
interface AtRate {
  readonly rate: string
  readonly lines: ReadonlyArray<number>
  readonly vat?: number
}

/** An invoice that 11111111 issued, delivered on 27 February 2026. `detail` goes after the currency. */
export const invoiceXml = (number: string, rates: ReadonlyArray<AtRate>, { detail = "", euro = 1 } = {}) => {
  const simplified = rates.some(({ vat }) => vat === undefined)
  const amount = (name: string, value: number) => twice(name, value, euro)
  const total = (amounts: ReadonlyArray<number>) => amounts.reduce((a, b) => a + b, 0)
  const lines = rates.flatMap(({ rate, lines }) =>
    lines.map((value) =>
      simplified
        ? `<lineAmountsSimplified><lineVatRate>${rate}</lineVatRate>${amount("lineGrossAmountSimplified", value)}</lineAmountsSimplified>`
        : `<lineAmountsNormal><lineNetAmountData>${amount("lineNetAmount", value)}</lineNetAmountData><lineVatRate>${rate}</lineVatRate></lineAmountsNormal>`,
    ),
  )
  const byRate = rates.map(({ rate, lines, vat = 0 }) =>
    simplified
      ? `<summarySimplified><vatRate>${rate}</vatRate>${amount("vatContentGrossAmount", total(lines))}</summarySimplified>`
      : `<summaryByVatRate><vatRate>${rate}</vatRate><vatRateNetData>${amount("vatRateNetAmount", total(lines))}</vatRateNetData>
         <vatRateVatData>${amount("vatRateVatAmount", vat)}</vatRateVatData></summaryByVatRate>`,
  )
  const totals =
    amount("invoiceNetAmount", total(rates.flatMap(({ lines }) => lines))) +
    amount("invoiceVatAmount", total(rates.map(({ vat = 0 }) => vat)))
  return `<?xml version="1.0" encoding="UTF-8"?>
    <InvoiceData><invoiceNumber>${number}</invoiceNumber><invoiceIssueDate>2026-02-28</invoiceIssueDate><invoiceMain><invoice>
      <invoiceHead>
        <supplierInfo><supplierTaxNumber><taxpayerId>11111111</taxpayerId></supplierTaxNumber><supplierName>Kőműves Bt.</supplierName></supplierInfo>
        <invoiceDetail><invoiceCategory>${simplified ? "SIMPLIFIED" : "NORMAL"}</invoiceCategory><invoiceDeliveryDate>2026-02-27</invoiceDeliveryDate>
          <currencyCode>${euro === 1 ? "HUF" : "EUR"}</currencyCode><exchangeRate>${euro}</exchangeRate>${detail}</invoiceDetail>
      </invoiceHead>
      <invoiceLines>${lines.map((amounts, index) => `<line><lineNumber>${index + 1}</lineNumber>${amounts}</line>`).join("")}</invoiceLines>
      <invoiceSummary>${simplified ? byRate.join("") : `<summaryNormal>${byRate.join("")}${totals}</summaryNormal>`}</invoiceSummary>
    </invoice></invoiceMain></InvoiceData>`
}
