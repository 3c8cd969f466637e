import { basename } from "node:path"
import { Effect, FileSystem } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import {
  apiClient,
  CommandFailed,
  count,
  idArgument,
  JsonOutput,
  numberFlag,
  optional,
  print,
  textFlag,
  toggleFlag,
} from "../../../cli.ts"
import { allPages } from "../shared/all-pages.ts"
import { DocumentsApi, maxDocumentBytes, TextState } from "./api.ts"
import { documentTable, documentText, matchText } from "./text.ts"

const api = apiClient(DocumentsApi)
const id = idArgument("The document's id")
const company = optional(textFlag("company", "A company's id or tax number"))

const add = Command.make(
  "add",
  {
    files: Argument.File("file", { mustExist: true }).pipe(
      Argument.withDescription("Files to store"),
      Argument.atLeast(1),
    ),
    company,
  },
  Effect.fn(function* ({ files, company }) {
    const fs = yield* FileSystem.FileSystem
    for (const file of files) {
      const size = Number((yield* fs.stat(file)).size)
      if (size > 0 && size <= maxDocumentBytes) continue
      const fault = size === 0 ? "is empty" : `is ${size} bytes and the limit is ${maxDocumentBytes}`
      return yield* new CommandFailed({ message: `${file} ${fault}. Nothing was stored.` })
    }
    const documents = yield* api
    const added = yield* Effect.forEach(files, (file) =>
      fs.readFile(file).pipe(
        Effect.flatMap((payload) => documents.add({ query: { name: basename(file), company }, payload })),
        Effect.map((result) => ({ file, ...result })),
      ),
    )
    yield* print(added, () =>
      added.map(({ file, id, duplicate }) => `${file}: ${duplicate ? "already stored" : "stored"} as document ${id}.`),
    )
  }),
).pipe(Command.withDescription("Store files, and queue their reading and matching"))

const defaultRowsForPeople = 50

const list = Command.make(
  "list",
  {
    company,
    search: optional(textFlag("search", "Only those with these words in their name or text")),
    textState: optional(
      Flag.Literals("text", TextState.literals).pipe(Flag.withDescription("Only this state of the text")),
    ),
    noInvoice: toggleFlag("no-invoice", "Only those that still lack their invoice"),
    suggested: toggleFlag("suggested", "Only those whose invoice a person has to choose"),
    noCompany: toggleFlag("no-company", "Only those that have no company"),
    limit: optional(numberFlag("limit", "At most this many (default 50)", 1, 1000)),
  },
  Effect.fn(function* ({ noInvoice, suggested, limit, ...filter }) {
    const documents = yield* api
    const match = suggested ? "suggested" : noInvoice ? "missing" : undefined
    // A script that asks what is missing must get all of it.
    const most = limit ?? (match !== undefined && (yield* JsonOutput) ? Infinity : defaultRowsForPeople)
    const found = yield* allPages((page) => documents.list({ query: { ...filter, match, ...page } }), most + 1)
    const items = found.slice(0, most)
    yield* print(items, () => [
      documentTable(items),
      ...(found.length > most ? ["There are more: raise --limit, or filter."] : []),
    ])
  }),
).pipe(Command.withDescription("List documents, newest first"))

const show = Command.make(
  "show",
  { id },
  Effect.fn(function* (params) {
    const document = yield* (yield* api).get({ params })
    yield* print(document, () => documentText(document))
  }),
).pipe(Command.withDescription("Show a document with its invoice and its text"))

const match = Command.make(
  "match",
  {
    id,
    invoices: numberFlag("invoice", "The id of an invoice that it belongs to; repeatable", 1).pipe(Flag.atLeast(0)),
    not: optional(numberFlag("not", "The id of an invoice that it does not belong to", 1)),
    none: toggleFlag("none", "It needs no invoice"),
    automatic: toggleFlag("automatic", "Forget what people have decided, and match it again"),
  },
  Effect.fn(function* ({ id, invoices, not, none, automatic }) {
    if ([invoices.length > 0, not !== undefined, none, automatic].filter(Boolean).length !== 1) {
      return yield* new CommandFailed({ message: "Give one of --invoice, --not, --none and --automatic." })
    }
    const documents = yield* api
    const document = yield* automatic
      ? documents.undecide({ params: { id } })
      : not === undefined
        ? documents.match({ params: { id }, payload: { invoices } })
        : documents.reject({ params: { id, invoice: not } })
    yield* print(document, () => matchText(document))
  }),
).pipe(Command.withDescription("Decide which invoice a document belongs to. Nothing overwrites that"))

const move = Command.make(
  "move",
  { id, company: textFlag("company", "The new company's id or tax number") },
  Effect.fn(function* ({ id, company }) {
    const document = yield* (yield* api).move({ params: { id }, payload: { company } })
    yield* print(document, () => `Moved document ${id} to ${document.company}.`)
  }),
).pipe(Command.withDescription("Move a document, and the files that came out of it, to another company"))

const read = Command.make(
  "read",
  { id },
  Effect.fn(function* (params) {
    yield* print(yield* (yield* api).read({ params }), () => `Document ${params.id} will be read again.`)
  }),
).pipe(Command.withDescription("Read or unpack a document again"))

const save = Command.make(
  "save",
  { id, file: Argument.String("file").pipe(Argument.withDescription("Where to write it; must not exist yet")) },
  Effect.fn(function* ({ id, file }) {
    const content = yield* (yield* api).content({ params: { id } })
    yield* (yield* FileSystem.FileSystem).writeFile(file, content, { flag: "wx" }).pipe(
      Effect.mapError(({ reason }) => {
        const cause = reason._tag === "AlreadyExists" ? "it exists already" : "check its folder and its permissions"
        return new CommandFailed({ message: `Cannot write ${file}: ${cause}.` })
      }),
    )
    yield* print({ id, file }, () => `Wrote ${count(content.length, "byte")} to ${file}.`)
  }),
).pipe(Command.withDescription("Write a document's original bytes to a file"))

const remove = Command.make(
  "remove",
  { id },
  Effect.fn(function* (params) {
    yield* (yield* api).remove({ params })
    yield* print(params, () => `Deleted document ${params.id}.`)
  }),
).pipe(Command.withDescription("Delete a document"))

const backfill = Command.make(
  "backfill",
  { company, all: toggleFlag("all", "Also those that were read before") },
  Effect.fn(function* (payload) {
    const started = yield* (yield* api).backfill({ payload })
    yield* print(started, () =>
      started.batchId === null
        ? "Every document has been read."
        : `Queued ${count(started.documents, "document")}. Follow with: cronqueue batches show ${started.batchId}`,
    )
  }),
).pipe(Command.withDescription("Read the documents that have no text, as a batch"))

export const documents = Command.make("documents").pipe(
  Command.withSubcommands([add, list, show, match, move, read, save, remove, backfill]),
)
