import { Effect, FileSystem, Result, Stdio, Stream } from "effect"
import { Command, Flag } from "effect/cli"
import {
  apiClient,
  CommandFailed,
  details,
  JsonOutput,
  numberFlag,
  optional,
  print,
  table,
  textArgument,
  textFlag,
  toggleFlag,
} from "../../../cli.ts"
import { dayOf, readMoment } from "../companies/cells.ts"
import { allPages } from "../shared/all-pages.ts"
import { InvoicesApi } from "./api.ts"
import type { Invoice, InvoiceDetail, InvoiceLine, InvoicePartner } from "./invoice.ts"
import { directions } from "../nav/client/protocol.ts"

const dayFlag = (name: string, description: string) =>
  textFlag(name, description).pipe(
    Flag.withMetavar("DATE"),
    Flag.filterMap(
      (text) => Result.getSuccess(Result.map(readMoment(text), ({ at }) => dayOf(at))),
      () => "a date such as 2026-01-31",
    ),
    optional,
  )

const company = optional(textFlag("company", "Only this company, by id or tax number"))

const direction = textFlag("direction", "inbound (received) or outbound (issued)").pipe(
  Flag.filterMap(
    (text) =>
      Result.getSuccess(
        Result.fromNullishOr(
          directions.find((name) => name === text.toUpperCase()),
          () => text,
        ),
      ),
    () => "inbound or outbound",
  ),
  optional,
)

const filterFlags = {
  company,
  direction,
  from: dayFlag("from", "Issued on or after this day"),
  to: dayFlag("to", "Issued on or before this day"),
  label: optional(textFlag("label", "Only with this label")),
  search: optional(textFlag("search", "Part of the number, or of a partner's name or tax number")),
  downloaded: toggleFlag("missing", "Only those that are not downloaded").pipe(
    Flag.map((missing) => (missing ? false : undefined)),
  ),
}

const stateOf = (invoice: Invoice) =>
  invoice.downloaded ? "downloaded" : invoice.downloadError === null ? "waiting" : "failed"

const invoiceTable = (invoices: ReadonlyArray<Invoice>) =>
  table(
    invoices,
    {
      id: (invoice) => invoice.id,
      company: (invoice) => invoice.companyId,
      direction: (invoice) => invoice.direction.toLowerCase(),
      number: (invoice) => invoice.number + (invoice.batchIndex === null ? "" : ` #${invoice.batchIndex}`),
      issued: (invoice) => invoice.issueDate,
      partner: (invoice) => (invoice.direction === "INBOUND" ? invoice.supplierName : invoice.customerName),
      gross: (invoice) => invoice.gross && `${invoice.gross} ${invoice.currency ?? ""}`,
      state: stateOf,
      labels: (invoice) => invoice.labels.join(", "),
    },
    "No invoices. They arrive with each sync, or with: cronqueue nav sync --from DATE --to DATE",
  )

const defaultRowsForPeople = 100

const list = Command.make(
  "list",
  {
    ...filterFlags,
    limit: optional(numberFlag("limit", `At most this many. Default: ${defaultRowsForPeople}, and all with --json`)),
  },
  Effect.fn(function* ({ limit, ...filter }) {
    const api = yield* apiClient(InvoicesApi)
    const most = limit ?? ((yield* JsonOutput) ? Infinity : defaultRowsForPeople)
    const found = yield* allPages((page) => api.list({ query: { ...filter, ...page } }), most + 1)
    const invoices = found.slice(0, most)
    yield* print(invoices, () => [
      invoiceTable(invoices),
      ...(found.length > most ? ["There are more: raise --limit, or filter."] : []),
    ])
  }),
).pipe(Command.withDescription("List invoices, the last found first"))

const joined = (separator: string, ...parts: ReadonlyArray<string | null | false>) =>
  parts.filter(Boolean).join(separator)

const partnerText = (partner: InvoicePartner | undefined) =>
  partner &&
  joined(
    "\n",
    partner.name ?? "A private person",
    joined("-", partner.taxNumber, partner.vatCode, partner.countyCode) || partner.foreignTaxId,
    joined(" ", partner.country, partner.postalCode, partner.city, partner.street),
    joined(" ", partner.bankAccount, partner.bankAccountValid === false && "(wrong check digit)"),
  )

const lineTable = (lines: ReadonlyArray<InvoiceLine>) =>
  table(
    lines,
    {
      line: (line) => line.position,
      description: (line) => line.description,
      quantity: (line) => joined(" ", line.quantity, line.unit),
      "unit price": (line) => line.unitPrice,
      net: (line) => line.net,
      "vat rate": (line) => joined(" ", line.vatRate, line.vatCase),
      gross: (line) => line.gross,
    },
    "It has no lines.",
  )

const invoiceText = (invoice: InvoiceDetail) => {
  const partner = (role: InvoicePartner["role"]) =>
    partnerText(invoice.partners.find((candidate) => candidate.role === role))
  const money = (amount: string | null) => amount && joined(" ", amount, invoice.currency)
  const head = details({
    Invoice: `${invoice.number} (id ${invoice.id}), ${invoice.direction.toLowerCase()} for company ${invoice.companyId}`,
    Modifies: invoice.originalNumber,
    Issued: invoice.issueDate,
    Delivered: invoice.deliveryDate,
    Due: invoice.paymentDate,
    Reported: invoice.reportedAt,
    Supplier: partner("supplier") ?? invoice.supplierName,
    Customer: partner("customer") ?? invoice.customerName,
    Representative: partner("fiscal_representative"),
    Net: money(invoice.net),
    VAT: money(invoice.vat),
    Gross: money(invoice.gross),
    Labels: invoice.labels.join(", ") || null,
    State: stateOf(invoice),
    Error: invoice.downloadError,
  })
  return invoice.downloaded ? [head, "", lineTable(invoice.lines)] : head
}

const toStandardOutput = <E>(bytes: Stream.Stream<Uint8Array, E>) =>
  Stdio.Stdio.use((stdio) => Stream.run(bytes, stdio.stdout({ endOnDone: false })))

const show = Command.make(
  "show",
  {
    invoice: textArgument("invoice", "The invoice's number, or its id"),
    company,
    direction,
    xml: toggleFlag("xml", "Print the XML that was reported to NAV"),
  },
  Effect.fn(function* ({ invoice, xml, ...filter }) {
    const api = yield* apiClient(InvoicesApi)
    const { items } = yield* api.list({ query: { ...filter, number: invoice } })
    // Digits are an id first: that is the one name that every invoice has to itself.
    const byId =
      /^[1-9]\d{0,14}$/.test(invoice) && (filter.company ?? filter.direction) === undefined
        ? yield* api.get({ params: { id: Number(invoice) } }).pipe(Effect.catchTag("NotFound", () => Effect.undefined))
        : undefined
    const id = byId?.id ?? items[0]?.id
    if (id === undefined) {
      return yield* new CommandFailed({
        message: `No invoice has the number or id "${invoice}". See: cronqueue invoices list`,
      })
    }
    if (byId === undefined && items.length > 1) {
      return yield* new CommandFailed({
        message: `Several invoices have the number "${invoice}". Give the id of one:\n${invoiceTable(items)}`,
      })
    }
    if (!xml) {
      const found = byId ?? (yield* api.get({ params: { id } }))
      return yield* print(found, () => invoiceText(found))
    }
    const bytes = yield* api.xml({ params: { id } })
    yield* (yield* JsonOutput)
      ? print({ xml: new TextDecoder().decode(bytes) }, () => "")
      : toStandardOutput(Stream.make(bytes))
  }),
).pipe(Command.withDescription("Show one invoice with its partners and lines"))

const exportCsv = Command.make(
  "export",
  {
    ...filterFlags,
    lines: toggleFlag("lines", "One row for each line of an invoice"),
    output: optional(textFlag("output", "The file to write. Default: standard output").pipe(Flag.withMetavar("FILE"))),
  },
  Effect.fn(function* ({ output, ...query }) {
    const csv = yield* (yield* apiClient(InvoicesApi)).export({ query })
    if (output === undefined) {
      if (!(yield* JsonOutput)) return yield* toStandardOutput(csv)
      return yield* print({ csv: yield* Stream.mkString(Stream.decodeText(csv)) }, () => "")
    }
    const files = yield* FileSystem.FileSystem
    yield* Stream.run(csv, files.sink(output)).pipe(
      Effect.catchTag(
        "PlatformError",
        ({ reason }) =>
          new CommandFailed({ message: `Cannot write ${output} (${reason._tag}). Check its folder and permissions.` }),
      ),
    )
    yield* print({ file: output }, () => `Wrote ${output}.`)
  }),
).pipe(Command.withDescription("Write invoices as CSV for Hungarian Excel"))

export const invoices = Command.make("invoices").pipe(
  Command.withDescription("List, show and export NAV invoices"),
  Command.withSubcommands([list, show, exportCsv]),
)
