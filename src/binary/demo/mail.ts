import { Effect } from "effect"
import { Outbox, Source } from "../../index.ts"
import { saveAccount } from "../../jobs/office/mail/accounts.ts"
import { EmailTask } from "../../jobs/office/mail/email-task.ts"
import { Email } from "../../jobs/office/mail/outgoing.ts"
import { saveTask } from "../../jobs/office/mail/tasks.ts"
import { type MailSimulator, simulatedSecret } from "../../jobs/office/simulators/mail.ts"
import { clients } from "./cast.ts"

const mailboxes = [
  { name: "Pékség", company: clients[0].taxNumber, user: "szamla@aranykalasz.example", password: simulatedSecret },
  { name: "Webáruház", company: clients[3].taxNumber, user: "penzugy@diohej.example", password: "changed since" },
] as const

const statement = "Dátum;Partner;Összeg\n2026.01.05.;Minta Energia Zrt.;-48260\n"

/** A mailbox that works, one whose password has changed, and an outbox with a message that is refused. */
export const setUpMail = Effect.fnUntraced(function* (mail: MailSimulator) {
  yield* mail.deliver(mailboxes[0].user, {
    from: "Minta Bank <kivonat@bank.example>",
    subject: "Havi számlakivonat",
    attachments: [{ name: "kivonat.csv", content: Buffer.from(statement) }],
  })
  for (const { name, company, user, password } of mailboxes) {
    const server = { host: "imap.mail.example", port: 993, security: "tls" } as const
    yield* saveAccount(name, { protocol: "imap", ...server, company, user, credentials: { password } })
    const task = `${name}: bejövő számlák`
    yield* saveTask(task, { account: name, company, timing: { every: "10 minutes" } }, "Europe/Budapest")
    yield* EmailTask.enqueue({ task }, { tenant: company, key: task })
  }
  const sender = { host: "smtp.mail.example", port: 587, security: "starttls", from: "iroda@konyvelo.example" } as const
  yield* saveAccount("Iroda", { protocol: "smtp", ...sender })
  for (const to of [mailboxes[0].user, "nobody@diohej.example"]) {
    yield* Outbox.add({ to: [to], subject: "Hiányzó bizonylatok", text: "Kérjük, küldje el a múlt havi számlákat." })
  }
  yield* Email.enqueue({})
  yield* Effect.forEach(["office", EmailTask.name], Source.sync)
})
