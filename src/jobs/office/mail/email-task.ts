import { Effect, Layer, Schema, Stream } from "effect"
import { Job, Notifications, Source } from "../../../index.ts"
import { addDocument } from "../documents/add.ts"
import { wordsOf } from "../shared/failure.ts"
import { officeSql } from "../shared/sql.ts"
import { findAccount, loginOf } from "./accounts.ts"
import type { MessageUnreadable } from "./errors.ts"
import { matchesAttachment, matchesMessage } from "./filter.ts"
import { type Envelope, Imap, type Mailbox } from "./imap.ts"
import { findTask, moveCursor, noteFailure, type StoredTask, tasksToSchedule } from "./tasks.ts"

/** Reads a mail task's new messages, and stores their attachments as documents. */
export const EmailTask = Job.make("email_task", {
  title: { en: "Reading mail", hu: "Levelek beolvasása" },
  payload: Schema.Struct({ task: Schema.String }),
  errors: {
    MailServerDown: "transient",
    MailLoginRefused: "permanent",
    MailboxMissing: "permanent",
    MailAccountNotFound: "permanent",
    VaultError: "permanent",
    InvalidJob: "other",
    SqlError: "transient",
  },
  priority: -10,
  expiry: "drop",
  concurrency: { perKey: 1 },
  limitKey: "task",
  notify: { failure: "oncePerCause" },
})

const describe = ({ uid, from, subject, refusal }: Envelope) =>
  refusal
    ? { en: `the message with UID ${uid}`, hu: `a(z) ${uid}. azonosítójú levelet` }
    : { en: `"${subject}" from ${from}`, hu: `${from} „${subject}” tárgyú levelét` }

const reportUnreadable = (task: StoredTask, message: Envelope, error: MessageUnreadable) =>
  Notifications.send({
    kind: "mail.unreadable",
    level: "warning",
    tenant: task.company ?? undefined,
    title: { en: "A message was passed over", hu: "Egy levél kimaradt" },
    message: {
      en: `Mail task ${task.name} passed over ${describe(message).en}: ${error.message}. Upload its files by hand.`,
      hu: `A(z) ${task.name} feladat nem tudta beolvasni ${describe(message).hu}. Töltse fel kézzel a mellékleteit.`,
    },
  })

/** Stores one message's attachments and moves the cursor past it, both or neither. Gives how many were new. */
const storeMessage = Effect.fnUntraced(function* (task: StoredTask, mailbox: Mailbox, message: Envelope) {
  const sql = yield* officeSql
  const files = yield* mailbox
    .attachments(message)
    .pipe(Effect.catchTag("MessageUnreadable", (error) => Effect.as(reportUnreadable(task, message, error), [])))
  const mail = { task: task.name, from: message.from, subject: message.subject, messageId: message.messageId ?? null }
  const wanted = files.filter(({ name, content }) => content.length > 0 && matchesAttachment(task.filter, name))
  const added = yield* Effect.forEach(wanted, (file) => addDocument({ ...file, company: task.company, mail })).pipe(
    Effect.tap(() => moveCursor(task, { uidValidity: mailbox.uidValidity, lastUid: message.uid })),
    sql.withTransaction,
  )
  return added.filter(({ duplicate }) => !duplicate).length
})

/** Reads what is new in a task's folder. `onStored` hears how many new documents each message gave. */
const readFolder = Effect.fnUntraced(function* <E, R>(
  task: StoredTask,
  onStored: (count: number) => Effect.Effect<void, E, R>,
) {
  const login = yield* Effect.flatMap(findAccount(task.account), loginOf)
  const mailbox = yield* Imap.use((imap) => imap.open(login, task.mailbox))
  let lastUid = mailbox.uidValidity === task.uidValidity ? task.lastUid : 0
  yield* Stream.runForEach(
    mailbox.after(lastUid, task.since),
    Effect.fnUntraced(function* (message) {
      lastUid = message.uid
      // Nothing is known of a refused message, so it may have matched.
      const isWanted = message.refusal !== undefined || matchesMessage(task.filter, message)
      const added = isWanted ? yield* storeMessage(task, mailbox, message) : 0
      if (added > 0) yield* onStored(added)
    }),
  )
  yield* moveCursor(task, { uidValidity: mailbox.uidValidity, lastUid })
}, Effect.scoped)

const EmailTaskLive = EmailTask.toLayer(
  Effect.fnUntraced(function* (payload, run) {
    const task = yield* findTask(payload.task).pipe(
      Effect.catchTag("MailTaskNotFound", () =>
        run.skip({
          en: `The mail task "${payload.task}" has been removed.`,
          hu: `Ezt a levélfeladatot törölték: ${payload.task}.`,
        }),
      ),
    )
    // What an earlier attempt stored is behind the cursor, but its users have not heard of it yet.
    let found = typeof run.checkpoint === "number" ? run.checkpoint : 0
    yield* readFolder(task, (added) => run.saveCheckpoint((found += added))).pipe(
      Effect.tapErrorTag(["MailServerDown", "MailLoginRefused", "MailboxMissing", "VaultError"], (error) =>
        noteFailure(task, wordsOf(error)),
      ),
    )
    run.report({
      found,
      summary: {
        en: `Mail task ${task.name} stored ${found} new ${found === 1 ? "document" : "documents"}.`,
        hu: `A(z) ${task.name} levelezési feladat ${found} új dokumentumot tárolt el.`,
      },
    })
  }),
  { fallback: true },
)

const schedules = Effect.map(tasksToSchedule, (tasks) =>
  tasks.map(({ name, company, active, timing }) => ({
    key: name,
    tenant: company ?? undefined,
    active,
    payload: { task: name },
    ...timing,
  })),
)

export const emailTaskLayer = Layer.merge(EmailTaskLive, Source.make(EmailTask.name, EmailTask, schedules))
