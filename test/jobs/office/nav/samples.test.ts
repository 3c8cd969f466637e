import { expect, it } from "@effect/vitest"
import { BigDecimal } from "effect"
import { getInvoice, listInvoices } from "../../../../src/jobs/office/invoices/invoices.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { company, enrol, withOffice } from "./office.ts"
import { hasNavFiles, samplesIn } from "./samples.ts"

// The expected values are cut from the text with patterns, independently of the reader under test.
const all = (xml: string, name: string) =>
  [...xml.matchAll(new RegExp(`<(?:\\w+:)?${name}>(.*?)</(?:\\w+:)?${name}>`, "gs"))].map(([, text]) => text!.trim())
const one = (xml: string | null, name: string) => all(xml ?? "", name)[0] ?? null
const exact = (text: string | null) => text && BigDecimal.format(BigDecimal.fromStringUnsafe(text))
const canonical = (account: string | null) =>
  account?.replace(/^(?:HU\d\d)?(\d[\d-]+)$/, (_, digits: string) => digits.replaceAll("-", "").padEnd(24, "0")) ?? null

it.effect.skipIf(!hasNavFiles)(
  "each of NAV's sample invoices is stored with its lines, partners, totals and accounts",
  () =>
    withOffice({}, function* (nav) {
      // Several samples share a number.
      const samples = samplesIn("invoices").map(({ name, xml }, index) => ({
        name,
        number: `S-${index}`,
        xml: xml.replace(/<!--.*?-->/gs, "").replace(/(?<=<invoiceNumber>)[^<]+/, `S-${index}`),
      }))
      const suppliers = new Set(samples.map(({ xml }) => one(xml, "taxpayerId")!))
      yield* enrol(nav, ...[...suppliers].map((taxNumber, index) => ({ ...company(index), taxNumber })))
      for (const { xml } of samples) yield* nav.reportXml(xml)
      yield* TestEngine.advance("11 minutes")

      expect(samples.length).toBeGreaterThan(20)
      for (const { name, number, xml } of samples) {
        const [listed] = yield* listInvoices({ number, direction: "OUTBOUND" })
        const invoice = yield* getInvoice(listed!.id)
        const stated = (field: string) => exact(one(xml, field))
        expect(invoice, name).toMatchObject({
          downloaded: true,
          currency: one(xml, "currencyCode"),
          issueDate: one(xml, "invoiceIssueDate"),
          originalNumber: one(xml, "originalInvoiceNumber"),
        })
        expect([invoice.net, invoice.vat, invoice.netHuf, invoice.vatHuf].map(exact), name).toEqual(
          ["invoiceNetAmount", "invoiceVatAmount", "invoiceNetAmountHUF", "invoiceVatAmountHUF"].map(stated),
        )
        expect(exact(invoice.gross), name).toEqual(stated("invoiceGrossAmount") ?? expect.any(String))
        expect(
          invoice.vatTotals.map(({ net }) => exact(net)),
          name,
        ).toEqual(all(xml, "vatRateNetAmount").map(exact))
        expect(
          invoice.lines.map((line) => [
            line.description,
            ...[line.quantity, line.unitPrice, line.net, line.derived ? null : line.vat].map(exact),
          ]),
          name,
        ).toEqual(
          all(xml, "line").map((line) => [
            one(line, "lineDescription"),
            ...["quantity", "unitPrice", "lineNetAmount", "lineVatAmount"].map((field) => exact(one(line, field))),
          ]),
        )
        for (const role of ["supplier", "customer"]) {
          const info = one(xml, `${role}Info`)
          expect(
            invoice.partners.find((partner) => partner.role === role),
            name,
          ).toMatchObject({
            name: one(info, `${role}Name`),
            taxNumber: one(info, "taxpayerId"),
            groupMemberTaxNumber: one(one(info, "groupMemberTaxNumber"), "taxpayerId"),
            city: one(info, "city"),
            bankAccount: canonical(one(info, `${role}BankAccountNumber`)),
          })
        }
      }
    }),
)
