import { Effect, Option } from "effect"
import { addDocument } from "../../jobs/office/documents/add.ts"
import { drawPage } from "../../jobs/office/documents/programs.ts"
import type { InvoiceDetail } from "../../jobs/office/invoices/invoice.ts"
import { getInvoice, listInvoices } from "../../jobs/office/invoices/invoices.ts"
import { paperLayouts, paperOf, type PaperOptions } from "../../jobs/office/simulators/paper.ts"
import { pdfOf } from "../../jobs/office/simulators/pdf.ts"
import { addLink } from "../../jobs/office/upload-links/links.ts"
import { clients } from "./cast.ts"

const print = (invoice: InvoiceDetail, options: PaperOptions) => {
  const printed = {
    number: invoice.number,
    supplier: { name: invoice.supplierName ?? "", taxNumber: invoice.supplierTaxNumber },
    customer: { name: invoice.customerName ?? "", taxNumber: invoice.customerTaxNumber ?? "" },
    lines: invoice.lines.map(({ description, quantity, unitPrice }) => ({
      description: description ?? "",
      quantity: quantity ?? "1",
      unitPrice: unitPrice ?? "0",
    })),
  }
  return pdfOf({ texts: paperOf(printed, { ...options, date: invoice.issueDate ?? "" }) })
}

/** Papers for some of the stored invoices: most match, one is a photo, and two need a person. */
export const addPapers = Effect.gen(function* () {
  const found = yield* listInvoices({ direction: "INBOUND", downloaded: true, limit: 7 })
  const [reminded, photographed, ...others] = yield* Effect.forEach(found, ({ id }) => getInvoice(id))
  for (const [index, invoice] of others.entries()) {
    const content = print(invoice, { layout: paperLayouts[index % paperLayouts.length] ?? "columns" })
    yield* addDocument({ company: null, name: `${invoice.number}.pdf`, content })
  }
  if (photographed) {
    const photo = yield* Effect.option(drawPage("", print(photographed, { layout: "receipt" }), 1, "viewing"))
    if (Option.isSome(photo)) yield* addDocument({ company: null, name: "IMG_2041.jpg", content: photo.value })
  }
  if (reminded) {
    const content = print(reminded, { heading: "Fizetési felszólítás", layout: "letter" })
    yield* addDocument({ company: reminded.companyId, name: "felszólítás.pdf", content })
  }
  const [{ taxNumber: company }] = clients
  const lease = pdfOf({
    texts: [{ x: 50, y: 80, size: 18, bold: true, text: "Bérleti szerződés, 1. számú módosítás" }],
  })
  yield* addDocument({ company, name: "bérleti szerződés.pdf", content: lease })
  yield* addLink(company, 14)
})
