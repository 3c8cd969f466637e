// The names of the files in a hand-over. Issuers and senders choose much of them, so they are made safe to unpack.
import { createHash } from "node:crypto"
import { posix } from "node:path"
import type { Invoice } from "../invoices/invoice.ts"
import type { Language } from "../shared/words.ts"

const folders = {
  en: { OUTBOUND: "issued", INBOUND: "received", annulled: "annulled", unread: "unread", documents: "documents" },
  hu: {
    OUTBOUND: "kimeno",
    INBOUND: "bejovo",
    annulled: "ervenytelenitett",
    unread: "feldolgozatlan",
    documents: "dokumentumok",
  },
}

export const workbookName = { en: "invoices.xlsx", hu: "szamlak.xlsx" }

/** Only what every file system takes, and short enough for 255 bytes. */
const safe = (text: string, longest: number) =>
  Array.from(text.normalize().replace(/[^\p{L}\p{N} .-]/gu, "_"))
    .slice(0, longest)
    .join("")
    .replace(/[ .]+$/, "")

/**
 * Annulled and unread invoices have folders of their own, so that importing the other two does not book them.
 * The hash keeps apart numbers such as `A/1` and `a_1`. The invoices of one batch share a name, as they share an XML.
 */
export const xmlName = (invoice: Invoice, language: Language) => {
  const { direction, supplierTaxNumber, number } = invoice
  const folder = invoice.annulledAt !== null ? "annulled" : invoice.downloaded ? direction : "unread"
  const hash = createHash("sha256").update(`${direction} ${supplierTaxNumber} ${number}`).digest("hex").slice(0, 8)
  return `${folders[language][folder]}/${safe(supplierTaxNumber, 11)}_${safe(number, 50)}_${hash}.xml`
}

export const documentName = ({ id, name }: { readonly id: number; readonly name: string }, language: Language) => {
  const extension = posix.extname(name)
  const stem = name.slice(0, name.length - extension.length)
  return `${folders[language].documents}/${id}_${safe(stem, 45)}${safe(extension, 10)}`
}
