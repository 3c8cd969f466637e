import { basename } from "node:path"
import { Effect, FileSystem } from "effect"
import { Argument, Command, Flag } from "effect/cli"
import {
  apiClient,
  CommandFailed,
  count,
  details,
  idArgument,
  numberFlag,
  optional,
  print,
  table,
  textFlag,
  toggleFlag,
} from "../../../cli.ts"
import { DocumentsApi, maxDocumentBytes, TextState } from "./api.ts"

const api = apiClient(DocumentsApi)
const id = idArgument("The document's id")
const company = optional(textFlag("company", "A company's id or tax number"))

const textStates: Record<TextState, string> = {
  pending: "not read yet",
  extracted: "extracted",
  scanned: "none: the PDF is scanned",
  encrypted: "none: the PDF is encrypted",
  broken: "none: the PDF is damaged",
  none: "none: not a PDF",
}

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
).pipe(Command.withDescription("Store files, and queue the extraction of each PDF's text"))

const list = Command.make(
  "list",
  {
    company,
    search: optional(textFlag("search", "Only those with this in their name or text")),
    textState: optional(
      Flag.Literals("text", TextState.literals).pipe(Flag.withDescription("Only this state of the text")),
    ),
    limit: optional(numberFlag("limit", "At most this many (default 50)", 1, 1000)),
  },
  Effect.fn(function* (query) {
    const { items } = yield* (yield* api).list({ query })
    yield* print(items, () =>
      table(
        items,
        {
          id: (d) => d.id,
          company: (d) => d.company,
          name: (d) => d.name,
          bytes: (d) => d.bytes,
          text: (d) => d.textState,
          from: (d) => d.mail?.from ?? "upload",
          stored: (d) => d.storedAt,
        },
        "No documents. Store one with: cronqueue documents add FILE",
      ),
    )
  }),
).pipe(Command.withDescription("List documents, newest first"))

const show = Command.make(
  "show",
  { id },
  Effect.fn(function* (params) {
    const document = yield* (yield* api).get({ params })
    yield* print(document, () => [
      details({
        Name: document.name,
        Company: document.company,
        Type: `${document.contentType}, ${count(document.bytes, "byte")}`,
        Stored: document.storedAt,
        From: document.mail?.from,
        Subject: document.mail?.subject,
        "Mail task": document.mail?.task,
        Pages: document.pages,
        Text: textStates[document.textState],
      }),
      ...(document.text === null ? [] : ["", document.text]),
    ])
  }),
).pipe(Command.withDescription("Show a document and its text"))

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
  { company, all: toggleFlag("all", "Also the PDFs that were read before") },
  Effect.fn(function* (payload) {
    const started = yield* (yield* api).backfill({ payload })
    yield* print(started, () =>
      started.batchId === null
        ? "Every PDF has been read."
        : `Queued ${count(started.documents, "PDF")}. Follow with: cronqueue batches show ${started.batchId}`,
    )
  }),
).pipe(Command.withDescription("Extract the text of PDFs that have none, as a batch"))

export const documents = Command.make("documents").pipe(
  Command.withSubcommands([add, list, show, save, remove, backfill]),
)
