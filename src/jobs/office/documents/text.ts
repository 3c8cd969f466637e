import { count, details, table } from "../../../cli.ts"
import type { Document, DocumentInvoice, MatchReason, MatchState, TextState } from "./api.ts"

const textStates: Record<TextState, string> = {
  pending: "not read yet",
  extracted: "extracted",
  scanned: "none: it is scanned",
  encrypted: "none: it is encrypted",
  broken: "none: it cannot be read",
  none: "none: not a kind of file that is read",
}

const matchStates: Record<MatchState, string> = {
  matched: "matched",
  suggested: "suggested",
  unmatched: "none",
  notNeeded: "not needed",
}

const reasons: Record<MatchReason, string> = {
  hash: "by the hash of the electronic invoice",
  text: "by its number and tax numbers",
  person: "by a person",
  several: "it is one of several that fit",
  twoClients: "both of its parties are clients, so the paper could be either's",
  noTaxNumber: "the partner's tax number is not on the paper",
  unsureNumber: "its number is not certain",
  otherTotal: "its total was not found on the scan",
  mentioned: "the paper seems only to mention it",
}

const invoiceLine = ({ id, number, partner, state, reason }: DocumentInvoice) =>
  `  ${state}: invoice ${id}, ${[number, partner].filter(Boolean).join(", ")} (${reasons[reason]})`

export const matchText = ({ id, match, invoices }: Document) => [
  `Invoice: ${matchStates[match]}`,
  ...invoices.map(invoiceLine),
  ...(match === "suggested" ? [`Choose with: cronqueue documents match ${id} --invoice ID`] : []),
]

export const documentTable = (documents: ReadonlyArray<Document>) =>
  table(
    documents,
    {
      id: (d) => d.id,
      company: (d) => d.company,
      name: (d) => d.name,
      bytes: (d) => d.bytes,
      text: (d) => d.textState,
      from: (d) => d.mail?.from ?? "upload",
      stored: (d) => d.storedAt,
      invoice: (d) => d.invoices.find(({ state }) => state === "matched")?.number ?? matchStates[d.match],
    },
    "No documents found. Store one with: cronqueue documents add FILE",
  )

export const documentText = (document: Document & { readonly text: string | null }) => [
  details({
    Name: document.name,
    Company: document.company,
    Type: `${document.contentType}, ${count(document.bytes, "byte")}`,
    Stored: document.storedAt,
    From: document.mail?.from,
    Subject: document.mail?.subject,
    "Mail task": document.mail?.task,
    "Came out of": document.parent && `document ${document.parent}`,
    "Copy of": document.copyOf && `document ${document.copyOf}`,
    "Files in it": document.files,
    Pages: document.pages,
    Text: document.ocr && document.text !== null ? "recognised by OCR" : textStates[document.textState],
    Note: document.note?.en,
  }),
  "",
  ...matchText(document),
  ...(document.text === null ? [] : ["", document.text]),
]
