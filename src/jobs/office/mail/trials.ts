import { Effect, Stream } from "effect"
import { Rights } from "../../../index.ts"
import { findAccount, loginOf } from "./accounts.ts"
import { matchesMessage } from "./filter.ts"
import { Imap } from "./imap.ts"
import { Smtp } from "./smtp.ts"
import { findTask } from "./tasks.ts"

const messagesToLookAt = 1000
const examples = 5

/** Connects and logs in, reading and sending nothing. */
export const tryAccount = Effect.fnUntraced(function* (name: string) {
  const account = yield* findAccount(name)
  const login = yield* loginOf(account)
  if (account.protocol === "imap") yield* Imap.use((imap) => imap.open(login, "INBOX"))
  else yield* (yield* Smtp.use((smtp) => smtp.open(login))).verify
}, Effect.scoped)

/** Finds the messages that a task would take from its start on, and stores nothing. */
export const tryTask = Effect.fnUntraced(function* (name: string) {
  const task = yield* findTask(name)
  // An administrator may have given a company a task on one of the office's own accounts.
  const login = yield* Effect.flatMap(Rights.unlimited(findAccount(task.account)), loginOf)
  const mailbox = yield* Imap.use((imap) => imap.open(login, task.mailbox))
  const messages = yield* Stream.runCollect(Stream.take(mailbox.after(0, task.since), messagesToLookAt))
  const matching = messages.filter((message) => !message.refusal && matchesMessage(task.filter, message))
  return {
    matching: matching.length,
    complete: messages.length < messagesToLookAt,
    examples: matching.slice(-examples).map(({ from, subject }) => ({ from, subject })),
  }
}, Effect.scoped)
