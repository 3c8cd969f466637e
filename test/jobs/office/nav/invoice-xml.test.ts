import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { normaliseBankAccount } from "../../../../src/jobs/office/invoices/bank-account.ts"
import { readInvoice } from "../../../../src/jobs/office/invoices/invoice-xml.ts"
import { fixture } from "./samples.ts"

const read = (xml: string, batchIndex: number | null = null) => readInvoice(xml, { number: "N", batchIndex })

describe("reading an invoice", () => {
  it.effect("a simplified invoice has an exact gross, from which its net and VAT follow", () =>
    Effect.gen(function* () {
      expect(yield* read(fixture("simplified"))).toMatchObject({
        net: "0.27",
        vat: "0.03",
        gross: "0.30",
        lines: [
          { description: "Tégla", vatRate: "0.27", vatContent: "0.2126", net: "0.08", gross: "0.10" },
          { gross: "0.20" },
        ],
        vatTotals: [
          { vatRate: "0.27", gross: "0.10" },
          { vatRate: "0.05", gross: "0.20" },
        ],
        partners: [
          {
            role: "supplier",
            name: "Kőműves & Társa Bt.",
            countyCode: "08",
            postalCode: "0123",
            bankAccount: "117730161111101800000000",
          },
          { role: "customer", vatStatus: "PRIVATE_PERSON", name: null, taxNumber: null },
        ],
      })
    }),
  )

  it.effect("keeps every digit of amounts that a float would round, and a foreign partner as given", () =>
    Effect.gen(function* () {
      expect(yield* read(fixture("foreign"))).toMatchObject({
        currency: "EUR",
        exchangeRate: "389.123456",
        net: "9007199254740993.01",
        gross: "9007199254740993.01",
        grossHuf: "5.00",
        lines: [
          {
            quantity: "0.0000000001",
            unitPrice: "123456789012.0123456789",
            unit: "raklap",
            vatRate: null,
            vatCase: "KBAET",
          },
        ],
        partners: [
          {},
          {
            taxNumber: null,
            foreignTaxId: "DE123456789",
            bankAccount: "DE89370400440532013000",
            bankAccountValid: true,
          },
        ],
      })
    }),
  )

  it.effect("picks a batch's invoice by its index, with or without lines", () =>
    Effect.gen(function* () {
      expect(yield* read(fixture("batch"), 1)).toMatchObject({ originalNumber: "A-1", lines: [], gross: "0.00" })
      expect(yield* read(fixture("batch"), 2)).toMatchObject({
        originalNumber: "A-2",
        gross: "-127.00",
        lines: [{ net: "-100", operation: "CREATE", originalLineNumber: "4" }],
      })
    }),
  )

  it.effect("reads any namespace prefix, character references and CDATA", () =>
    Effect.gen(function* () {
      const prefixed = fixture("simplified")
        .replace(/<(\/?)(\w+)(?=[\s>])/g, "<$1ns2:$2")
        .replace("xmlns=", "xmlns:ns2=")
        .replace("Kőműves", "K&#337;m&#x171;ves")
        .replace("Tégla", "<![CDATA[Tégla]]>")
      expect(yield* read(`\uFEFF${prefixed}`)).toEqual(yield* read(fixture("simplified")))
    }),
  )

  it.effect.each([
    {
      xml: fixture("foreign").replace("389.123456", "389,12"),
      cause: 'its exchangeRate is "389,12", which is not a number',
    },
    { xml: fixture("foreign").replace("2026-02-28", "2026-02-30"), cause: "which is not a date" },
    { xml: fixture("foreign").slice(0, 900), cause: "cut-off" },
    { xml: fixture("batch"), cause: "its batch has no invoice" },
    { xml: "<Invoice><invoiceExchange/></Invoice>", cause: "not in the layout of Online Számla 2.0 or 3.0" },
    { xml: "<a>".repeat(100) + "</a>".repeat(100), cause: "depth" },
  ])("refuses an invoice and says why: $cause", ({ xml, cause }) =>
    Effect.map(Effect.flip(read(xml)), (error) => expect(error.message.toLowerCase()).toContain(cause.toLowerCase())),
  )
})

describe("bank accounts", () => {
  it.each([
    "11773016-11111018",
    "11773016 11111018",
    "11773016-11111018-00000000",
    "HU42117730161111101800000000",
    "hu42 1177 3016 1111 1018 0000 0000",
  ])("%s has the one 24-digit form", (given) =>
    expect(normaliseBankAccount(given)).toEqual({ number: "117730161111101800000000", valid: true }),
  )

  it.each([
    ["11773017-11111018", "117730171111101800000000"],
    ["11773016-11111019", "117730161111101900000000"],
    ["HU43117730161111101800000000", "117730161111101800000000"],
    ["DE88370400440532013000", "DE88370400440532013000"],
    ["no account", "no account"],
  ])("%s is kept, and flagged", (given, number) =>
    expect(normaliseBankAccount(given)).toEqual({ number, valid: false }),
  )
})
