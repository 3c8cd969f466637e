import { Effect, Stdio, Stream } from "effect"
import { Command, Flag } from "effect/cli"
import {
  apiClient,
  CommandFailed,
  count,
  JsonOutput,
  numberFlag,
  optional,
  print,
  table,
  textArgument,
  textFlag,
  toggleFlag,
} from "../../../cli.ts"
import { dayFlag, languageFlag, saveAs } from "../companies/file-flags.ts"
import { allPages } from "../shared/all-pages.ts"
import { decodeXml } from "../shared/xml.ts"
import { InvoicesApi } from "./api.ts"
import { company, direction, filterFlags } from "./flags.ts"
import { invoiceTable, invoiceText, vatText } from "./text.ts"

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

const toStandardOutput = <E>(bytes: Stream.Stream<Uint8Array, E>) =>
  Stdio.Stdio.use((stdio) => Stream.run(bytes, stdio.stdout({ endOnDone: false })))

const namedInvoice = { invoice: textArgument("invoice", "The invoice's number, or its id"), company, direction }

const findInvoice = Effect.fnUntraced(function* ({
  invoice,
  ...filter
}: Command.Command.Config.Infer<typeof namedInvoice>) {
  const api = yield* apiClient(InvoicesApi)
  // Digits are an id first: that is the one name that every invoice has to itself.
  if (/^[1-9]\d{0,14}$/.test(invoice) && (filter.company ?? filter.direction) === undefined) {
    const byId = yield* api
      .get({ params: { id: Number(invoice) } })
      .pipe(Effect.catchTag("NotFound", () => Effect.undefined))
    if (byId !== undefined) return byId
  }
  const { items } = yield* api.list({ query: { ...filter, number: invoice } })
  if (items[0] === undefined) {
    return yield* new CommandFailed({
      message: `No invoice has the number or id "${invoice}". See: cronqueue invoices list`,
    })
  }
  if (items.length > 1) {
    return yield* new CommandFailed({
      message: `Several invoices have the number "${invoice}". Give the id of one:\n${invoiceTable(items)}`,
    })
  }
  return yield* api.get({ params: { id: items[0].id } })
})

const show = Command.make(
  "show",
  { ...namedInvoice, xml: toggleFlag("xml", "Print the XML that was reported to NAV") },
  Effect.fn(function* ({ xml, ...named }) {
    const invoice = yield* findInvoice(named)
    if (!xml) return yield* print(invoice, () => invoiceText(invoice))
    const bytes = yield* (yield* apiClient(InvoicesApi)).xml({ params: { id: invoice.id } })
    if (!(yield* JsonOutput)) return yield* toStandardOutput(Stream.make(bytes))
    // An XML that cannot be read is still shown, as far as it is text.
    const text = yield* Effect.orElseSucceed(decodeXml(bytes), () => new TextDecoder().decode(bytes))
    yield* print({ xml: text }, () => "")
  }),
).pipe(Command.withDescription("Show one invoice with its partners and lines"))

const annul = Command.make(
  "annul",
  { ...namedInvoice, undo: toggleFlag("undo", "Take the mark off") },
  Effect.fn(function* ({ undo, ...named }) {
    const { id } = yield* findInvoice(named)
    const invoice = yield* (yield* apiClient(InvoicesApi)).annul({ params: { id }, payload: { annulled: !undo } })
    yield* print(invoice, () =>
      undo
        ? `Invoice ${invoice.number} counts again.`
        : `Invoice ${invoice.number} is marked as annulled, and counts in no total.`,
    )
  }),
).pipe(Command.withDescription("Mark an invoice as annulled at NAV, which takes it out of totals"))

const vat = Command.make(
  "vat",
  {
    company: textFlag("company", "The company's id or tax number"),
    from: dayFlag("from", "Delivered on or after this day"),
    to: dayFlag("to", "Delivered on or before this day"),
  },
  Effect.fn(function* (query) {
    const summary = yield* (yield* apiClient(InvoicesApi)).vat({ query })
    yield* print(summary, () => vatText(summary))
  }),
).pipe(Command.withDescription("Sum a company's VAT by rate, issued and received apart"))

const vatGroup = Command.make(
  "vat-group",
  {
    company: textArgument("company", "The company's id or tax number"),
    member: optional(textFlag("member", "Keep only this member's invoices, and remove the stored ones of the others")),
    all: toggleFlag("all", "Lift that limit. The next sync brings the others back"),
  },
  Effect.fn(function* ({ member, all, ...params }) {
    if (all && member !== undefined) return yield* new CommandFailed({ message: "Give --member or --all, not both." })
    const api = yield* apiClient(InvoicesApi)
    const group =
      all || member !== undefined
        ? yield* api.limitToMember({ params, payload: { limitedTo: member ?? null } })
        : { ...(yield* api.vatGroup({ params })), removed: 0 }
    yield* print(group, () => [
      table(
        group.members,
        { member: (row) => row.taxNumber, invoices: (row) => row.invoices },
        "No invoice names a member.",
      ),
      group.limitedTo === null ? "It is not limited to a member." : `It is limited to the member ${group.limitedTo}.`,
      ...(group.removed > 0 ? [`Removed ${count(group.removed, "invoice")} of other members.`] : []),
    ])
  }),
).pipe(Command.withDescription("Show the members of a company's VAT group, or limit it to its own invoices"))

const exportCsv = Command.make(
  "export",
  {
    ...filterFlags,
    lines: toggleFlag("lines", "One row for each line of an invoice"),
    language: languageFlag,
    output: optional(textFlag("output", "The file to write. Default: standard output").pipe(Flag.withMetavar("FILE"))),
  },
  Effect.fn(function* ({ output, ...query }) {
    const csv = yield* (yield* apiClient(InvoicesApi)).export({ query })
    if (output === undefined) {
      if (!(yield* JsonOutput)) return yield* toStandardOutput(csv)
      return yield* print({ csv: yield* Stream.mkString(Stream.decodeText(csv)) }, () => "")
    }
    yield* saveAs(csv, output)
    yield* print({ file: output }, () => `Wrote ${output}.`)
  }),
).pipe(Command.withDescription("Write invoices as CSV for Hungarian Excel"))

export const invoices = Command.make("invoices").pipe(
  Command.withDescription("List, show and export NAV invoices"),
  Command.withSubcommands([list, show, exportCsv, vat, annul, vatGroup]),
)
