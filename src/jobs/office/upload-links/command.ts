import { Effect } from "effect"
import { Command } from "effect/cli"
import {
  apiClient,
  formatTime,
  idArgument,
  numberFlag,
  optional,
  print,
  publicUrl,
  table,
  textFlag,
} from "../../../cli.ts"
import { allPages } from "../shared/all-pages.ts"
import { linkLimits, UploadLinksApi } from "./api.ts"

const api = apiClient(UploadLinksApi)
const company = textFlag("company", "The company's id or tax number")

const add = Command.make(
  "add",
  {
    company,
    days: optional(
      numberFlag("days", `How long it takes uploads; default ${linkLimits.defaultDays}`, 1, linkLimits.days),
    ),
  },
  Effect.fn(function* (payload) {
    const dashboard = yield* publicUrl
    const { fragment, ...made } = yield* (yield* api).add({ payload })
    const link = dashboard + fragment
    yield* print({ ...made, link }, () => [
      `Until ${formatTime(made.expiresAt)}, anyone who has this link can hand papers in. It is not shown again.`,
      link,
      ...(process.env["CRONQUEUE_PUBLIC_URL"]
        ? []
        : ["If clients reach the server elsewhere, set CRONQUEUE_PUBLIC_URL."]),
    ])
  }),
).pipe(Command.withDescription("Make a link that takes uploads for one company, and shows nothing"))

const list = Command.make(
  "list",
  { company: optional(company) },
  Effect.fn(function* (filter) {
    const links = yield* api
    const rows = yield* allPages((page) => links.list({ query: { ...filter, ...page } }))
    yield* print(rows, () =>
      table(
        rows,
        {
          id: (link) => link.id,
          company: (link) => link.company,
          state: (link) => (link.open ? "open" : "closed"),
          files: (link) => link.files,
          until: (link) => link.expiresAt,
        },
        "No upload links. Make one with: cronqueue upload-links add --company C",
      ),
    )
  }),
).pipe(Command.withDescription("List upload links, newest first"))

const close = Command.make(
  "close",
  { id: idArgument("The link's id") },
  Effect.fn(function* (params) {
    yield* print(yield* (yield* api).close({ params }), () => `Link ${params.id} takes nothing more.`)
  }),
).pipe(Command.withDescription("Close an upload link now"))

export const uploadLinks = Command.make("upload-links").pipe(Command.withSubcommands([add, list, close]))
