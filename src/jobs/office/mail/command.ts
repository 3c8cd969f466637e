import { Effect } from "effect"
import { Command } from "effect/cli"
import { apiClient, idArgument, print, textArgument, textFlag } from "../../../cli.ts"
import { accounts } from "./accounts-command.ts"
import { MailApi } from "./api.ts"
import { tasks } from "./tasks-command.ts"

const api = apiClient(MailApi)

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
  Command.withDescription("Add or retry outgoing mail. `notifications outbox` lists it"),
  Command.withSubcommands([add, retry]),
)

export const mail = Command.make("mail").pipe(Command.withSubcommands([accounts, tasks, outbox]))
