import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { BatchesApi, type BatchInfo, BatchState } from "../http/api/batches.ts"
import { fileFlag, jsonFlagValue, ownerFlags, readJobs } from "./job-input.ts"
import { CommandFailed, exitAsFailed } from "./kit/errors.ts"
import { withList } from "./kit/exact-client.ts"
import { idArgument, numberFlag, optional, textArgument, textFlag, toggleFlag } from "./kit/flags.ts"
import { apiClient } from "./kit/host.ts"
import { count, details, print, progressBar, progressLine, table } from "./kit/output.ts"
import { allPages } from "./kit/pages.ts"

const id = idArgument("The batch's id")
const watchFlag = toggleFlag("watch", "Follow it with a progress bar, and exit 1 unless it succeeds")

const doneOf = (batch: BatchInfo) => batch.completed + batch.failed + batch.skipped

const batchText = (batch: BatchInfo) => [
  details({
    Batch: batch.id,
    Name: batch.name,
    Tenant: batch.tenant,
    State: batch.state,
    Progress: progressLine(doneOf(batch), batch.total),
    Completed: batch.completed,
    Failed: batch.failed,
    Skipped: batch.skipped - batch.cancelled,
    Cancelled: batch.cancelled || null,
    Found: batch.found,
    Created: batch.createdAt,
    Finished: batch.finishedAt,
  }),
  ...(batch.failed === 0 ? [] : ["", `See what failed: cronqueue jobs list --batch ${batch.id} --state failed`]),
]

const readBatch = (id: number) => Effect.flatMap(apiClient(BatchesApi), (api) => api.get({ params: { id } }))

const followToEnd = Effect.fnUntraced(function* (id: number) {
  const bar = yield* progressBar
  // Holding the embedded database would keep out the passes that do the work, so there each look lets go of it.
  if (process.env["DATABASE_URL"]) yield* apiClient(BatchesApi)
  while (true) {
    const batch = yield* Effect.scoped(readBatch(id))
    yield* bar.update(doneOf(batch), batch.total, `${batch.failed} failed, ${batch.found} found`)
    if (batch.finishedAt !== null) return batch
    yield* Effect.sleep("500 millis")
  }
}, Effect.scoped)

const watch = Effect.fnUntraced(function* (id: number) {
  const batch = yield* followToEnd(id)
  yield* print(batch, () => batchText(batch))
  if (batch.state !== "succeeded") yield* exitAsFailed
})

const create = Command.make(
  "create",
  {
    name: textArgument("name", "What people will call it"),
    file: fileFlag,
    type: optional(textFlag("type", "The job type of the lines that name none")),
    open: toggleFlag("open", "Take more items, from enqueue --batch, until it is closed"),
    owner: ownerFlags,
    followUp: optional(textFlag("follow-up", "A job to enqueue when it finishes").pipe(Flag.withMetavar("TYPE"))),
    followUpPayload: optional(textFlag("follow-up-payload", "That job's payload").pipe(Flag.withMetavar("JSON"))),
    watching: watchFlag,
  },
  Effect.fnUntraced(function* ({ name, file, type, open, owner, followUp, followUpPayload, watching }) {
    if (file === undefined && !open) {
      return yield* new CommandFailed({ message: "Give its items with --file, or use --open to add them later." })
    }
    if (followUp === undefined && followUpPayload !== undefined) {
      return yield* new CommandFailed({ message: "--follow-up-payload needs --follow-up TYPE." })
    }
    const payload = yield* jsonFlagValue("follow-up-payload", followUpPayload ?? "{}")
    const items = file === undefined ? undefined : yield* readJobs(file, { type, payload: {} })
    const batch = yield* apiClient(BatchesApi, items && withList("items", items.jobs)).pipe(
      Effect.flatMap((api) =>
        api
          .create({
            payload: {
              name,
              open,
              ...owner,
              followUp: followUp === undefined ? undefined : { type: followUp, payload, tenant: owner.tenant },
            },
          })
          .pipe(Effect.mapError((error) => items?.byLine(error) ?? error)),
      ),
      Effect.scoped,
    )
    const leftOut = (items?.jobs.length ?? 0) - batch.total
    if (leftOut > 0) {
      yield* Effect.logWarning(`The batch leaves out ${count(leftOut, "line")} with the key of an unfinished job.`)
    }
    if (watching) return yield* watch(batch.id)
    yield* print(batch, () => [
      `Created batch ${batch.id} with ${count(batch.total, "item")}.`,
      ...(open
        ? [`Add more: cronqueue enqueue TYPE --batch ${batch.id}`, `Close it: cronqueue batches close ${batch.id}`]
        : []),
      `Follow it: cronqueue batches show ${batch.id} --watch`,
    ])
  }),
).pipe(
  Command.withDescription("Create a batch with its items, all or nothing"),
  Command.withExamples([
    {
      command: "cronqueue batches create 'Year end' --type close_books --file companies.jsonl --notify --watch",
      description: "One item for each line, with an e-mail at the end",
    },
  ]),
)

const list = Command.make(
  "list",
  {
    state: optional(Flag.Literals("state", BatchState.literals).pipe(Flag.withDescription("Only in this state"))),
    limit: numberFlag("limit", "The most to list; default 50").pipe(Flag.withDefault(50)),
  },
  Effect.fnUntraced(function* ({ state, limit }) {
    const api = yield* apiClient(BatchesApi)
    const rows = yield* allPages((page) => api.list({ query: { state, ...page } }), limit)
    yield* print(rows, () =>
      table(
        rows,
        {
          id: (batch) => batch.id,
          name: (batch) => batch.name,
          tenant: (batch) => batch.tenant,
          state: (batch) => batch.state,
          done: doneOf,
          total: (batch) => batch.total,
          failed: (batch) => batch.failed,
          found: (batch) => batch.found,
          created: (batch) => batch.createdAt,
        },
        "No batches. Make one with: cronqueue batches create NAME --type TYPE --file FILE",
      ),
    )
  }),
).pipe(Command.withDescription("List batches, newest first"))

const show = Command.make("show", { id, watching: watchFlag }, ({ id, watching }) =>
  Effect.gen(function* () {
    if (watching) return yield* watch(id)
    const batch = yield* readBatch(id)
    yield* print(batch, () => batchText(batch))
  }),
).pipe(Command.withDescription("Show a batch's progress"))

const change = (name: string, endpoint: "close" | "cancel" | "retry", description: string) =>
  Command.make(
    name,
    { id },
    Effect.fnUntraced(function* (params) {
      const batch = yield* (yield* apiClient(BatchesApi))[endpoint]({ params })
      yield* print(batch, () => batchText(batch))
    }),
  ).pipe(Command.withDescription(description))

export const batches = Command.make("batches").pipe(
  Command.withSubcommands([
    create,
    list,
    show,
    change("close", "close", "Close an open batch, so that it can finish"),
    change("cancel", "cancel", "Cancel a batch's unfinished items"),
    change("retry", "retry", "Run a batch's failed items again"),
  ]),
)
