import { Effect } from "effect"
import { Command, Flag } from "effect/cli"
import { apiClient, idArgument, numberFlag, optional, print, table, textArgument, textFlag } from "../../../cli.ts"
import { accounts } from "./accounts-command.ts"
import { MailApi, OutboxState } from "./api.ts"
import { tasks } from "./tasks-command.ts"

const api = apiClient(MailApi)

const list = Command.make(
  "list",
  {
    state: optional(Flag.Literals("state", OutboxState.literals).pipe(Flag.withDescription("Only in this state"))),
    limit: optional(numberFlag("limit", "At most this many", 1, 1000)),
  },
  Effect.fn(function* (query) {
    const mails = yield* (yield* api).listOutbox({ query })
    yield* print(mails, () =>
      table(mails, {
        id: (m) => m.id,
        state: (m) => m.state,
        to: (m) => m.to.join(", "),
        subject: (m) => m.subject,
        created: (m) => m.createdAt,
        error: (m) => m.error,
      }),
    )
  }),
).pipe(Command.withDescription("List outgoing mail, newest first"))

const add = Command.make(
  "add",
  {
    to: textArgument("address", "The recipient"),
    subject: textFlag("subject", "The subject"),
    text: textFlag("text", "The body"),
  },
  Effect.fn(function* ({ to, ...content }) {
    const added = yield* (yield* api).send({ payload: { to: [to], ...content } })
    yield* print(added, () => `Message ${added.id} is in the outbox.`)
  }),
).pipe(Command.withDescription("Put a message in the outbox"))

const retry = Command.make(
  "retry",
  { id: idArgument("The message's id") },
  Effect.fn(function* (params) {
    yield* (yield* api).retry({ params })
    yield* print(params, () => `Message ${params.id} will be tried again.`)
  }),
).pipe(Command.withDescription("Try a failed message again"))

const outbox = Command.make("outbox").pipe(
  Command.withDescription("Mail that has gone out or is about to"),
  Command.withSubcommands([list, add, retry]),
)

export const mail = Command.make("mail").pipe(Command.withSubcommands([accounts, tasks, outbox]))
