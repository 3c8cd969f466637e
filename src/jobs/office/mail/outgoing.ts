import { Duration, Effect, Layer } from "effect"
import { Engine, Job, JobError, Notifications, Outbox, type OutboxMail, Switches } from "../../../index.ts"
import type { GlobalSchedule } from "../shared/global-schedule.ts"
import { loginOf, smtpAccount } from "./accounts.ts"
import type { MessageRefused } from "./errors.ts"
import { Smtp, type SmtpSession } from "./smtp.ts"

/** Sends the outbox by SMTP. */
export const Email = Job.make("email", {
  title: { en: "Sending mail", hu: "Levelek küldése" },
  errors: {
    MailServerDown: "transient",
    MailLoginRefused: "permanent",
    VaultError: "permanent",
    SqlError: "transient",
  },
  expiry: "replace",
  switch: "email",
  dependency: "smtp",
  concurrency: 1,
  notify: { found: false, failure: "oncePerCause" },
})

/** Requeues mail that a dead worker was sending, and prunes old mail. */
export const MailSweep = Job.make("mail_sweep", {
  title: { en: "Tidying the outbox", hu: "Kimenő levelek rendezése" },
  errors: { SqlError: "transient" },
  expiry: "replace",
  notify: { found: false, failure: "oncePerCause" },
})

// A flood is spread over several runs, so that none meets its timeout.
const maxMailsPerRun = 500
const giveUpAfter = Duration.days(2)
// Longer than the timeout of `email`, so that nothing is requeued while it may still be going out.
const stuckAfter = Duration.minutes(15)
const keepFor = Duration.days(30)

const recordRefusal = Effect.fnUntraced(function* (mail: OutboxMail, { message, permanent }: MessageRefused) {
  const age = (yield* Engine.now).getTime() - mail.createdAt.getTime()
  if (!permanent && age < Duration.toMillis(giveUpAfter)) {
    const retryIn = Duration.minutes(Math.min(5 * 2 ** (mail.attempts - 1), 120))
    return yield* Outbox.markFailed(mail.id, { error: message, retryIn })
  }
  yield* Outbox.markFailed(mail.id, { error: message })
  const to = mail.to.join(", ")
  yield* Notifications.send({
    kind: "mail.undeliverable",
    level: "warning",
    administrators: true,
    email: false,
    title: { en: `Mail to ${to} was not delivered`, hu: `Kézbesíthetetlen levél: ${to}` },
    message: {
      en: `"${mail.subject}": ${message}. Try again on the Mail screen, or with: cronqueue mail outbox retry ${mail.id}`,
      hu: `A levelezőszerver nem fogadta el a(z) „${mail.subject}” tárgyú levelet. Ellenőrizze a címet; a Levelezés oldalon újraküldheti.`,
    },
    once: { topic: `mail.undeliverable:${to}`, cause: "refused" },
  })
})

/** Gives whether the server took the message. */
const deliver = (session: SmtpSession, from: string, mail: OutboxMail) => {
  const { to, subject, text, html, replyTo } = mail
  const domain = /@([\w.-]+)>?\s*$/.exec(from)?.[1] ?? "cronqueue.invalid"
  return session.send({ messageId: `<${mail.messageId}@${domain}>`, from, to, subject, text, html, replyTo }).pipe(
    // Recipients that were turned away get a copy of their own, which is then retried or fails where it shows.
    Effect.tap(({ rejected }) =>
      Effect.forEach(rejected, (one) => Outbox.add({ to: [one], subject, text, html, replyTo, tenants: mail.tenants })),
    ),
    Effect.andThen(Outbox.markSent(mail.id)),
    Effect.as(true),
    Effect.catchTag("MessageRefused", (error) => Effect.as(recordRefusal(mail, error), false)),
  )
}

const EmailLive = Email.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const account = yield* smtpAccount
    if (!account?.from) {
      const message = "No SMTP account is set up. Add one with: cronqueue mail accounts add NAME --protocol smtp"
      return yield* new JobError({
        class: "permanent",
        code: "NoSmtpAccount",
        message,
        localized: { en: message, hu: "Nincs beállítva küldő fiók. Vegyen fel egyet a Levelezés oldalon." },
      })
    }
    const { from } = account
    // Not before there is something to send: most minutes there is nothing.
    const session = yield* Effect.cached(
      Effect.flatMap(loginOf(account), (login) => Smtp.use((smtp) => smtp.open(login))),
    )
    let sent = 0
    for (let taken = 0; taken < maxMailsPerRun; taken++) {
      const [mail] = yield* Outbox.take(1)
      if (!mail) break
      const accepted = yield* Effect.flatMap(session, (opened) => deliver(opened, from, mail)).pipe(
        // To the back of the line, so that one message that upsets the server cannot hold up the others.
        Effect.tapErrorTag(["MailServerDown", "MailLoginRefused", "VaultError"], (error) =>
          Outbox.markFailed(mail.id, { error: error.message, retryIn: Duration.zero }),
        ),
      )
      if (accepted) sent++
    }
    run.report({ found: sent, summary: { en: `Messages sent: ${sent}.`, hu: `Elküldött levelek: ${sent}.` } })
  }, Effect.scoped),
  { fallback: true },
)

const MailSweepLive = MailSweep.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const requeued = yield* Outbox.requeueStuck(stuckAfter)
    const pruned = yield* Outbox.prune(keepFor)
    run.report({
      found: requeued,
      summary: { en: `Requeued ${requeued}, pruned ${pruned}.`, hu: `Újra sorban: ${requeued}, törölve: ${pruned}.` },
    })
  }),
  { fallback: true },
)

export const hasSmtp = Effect.map(smtpAccount, (account) => account !== undefined)

const hasMail = Effect.map(Outbox.list({ limit: 1 }), (mails) => mails.length > 0)

export const outgoingLayer = Layer.mergeAll(Switches.declare("email", true), EmailLive, MailSweepLive)

export const outgoingSchedules: ReadonlyArray<GlobalSchedule> = [
  { job: Email, timing: { every: "1 minute" }, isSetUp: hasSmtp },
  {
    job: MailSweep,
    timing: { every: "1 hour" },
    isSetUp: Effect.zipWith(hasSmtp, hasMail, (smtp, mail) => smtp || mail),
  },
]
