import { describe, expect, it } from "@effect/vitest"
import { Effect, Redacted, Stream } from "effect"
import MailComposer from "nodemailer/lib/mail-composer"
import { Imap } from "../../../../src/jobs/office/mail/imap.ts"
import type { MailLogin } from "../../../../src/jobs/office/mail/login.ts"
import { hasDovecot, imapSecret, useDovecot } from "../support/dovecot.ts"

describe.skipIf(!hasDovecot)("IMAP", () => {
  const newAccount = useDovecot()
  const open = (account: MailLogin & { user: string }, { secret = imapSecret, mailbox = "INBOX" } = {}) =>
    Imap.use((imap) =>
      imap.open(
        { ...account, auth: { user: account.user, method: "password", secret: Redacted.make(secret) } },
        mailbox,
      ),
    ).pipe(Effect.provide(Imap.layer))

  it.live("gives attachments but not the body's logos, and leaves the message unread", () =>
    Effect.gen(function* () {
      const account = newAccount()
      yield* account.deliver({
        from: "Ügyfélszolgálat <info@supplier.test>",
        subject: "Októberi számla",
        html: '<img src="cid:logo">',
        attachments: [
          { filename: "logo.png", content: "png", cid: "logo" },
          { filename: "számla ő.pdf", content: "content" },
        ],
      })
      const mailbox = yield* open(account)
      const [message] = yield* Stream.runCollect(mailbox.after(0, new Date(0)))
      expect(message).toMatchObject({ from: "Ügyfélszolgálat <info@supplier.test>", subject: "Októberi számla" })
      const files = yield* mailbox.attachments(message!)
      expect(files.map(({ name, content }) => [name, Buffer.from(content).toString()])).toEqual([
        ["számla ő.pdf", "content"],
      ])
      expect(yield* Stream.runCollect(mailbox.after(message!.uid, new Date(0)))).toEqual([])
      expect(yield* account.withClient((client) => client.status("INBOX", { unseen: true }))).toMatchObject({
        unseen: 1,
      })
    }),
  )

  it.live("looks inside a message that was forwarded as an attachment", () =>
    Effect.gen(function* () {
      const account = newAccount()
      const original = new MailComposer({ text: "Attached.", attachments: [{ filename: "inner.pdf", content: "pdf" }] })
      const content = yield* Effect.promise(() => original.compile().build())
      yield* account.deliver({
        attachments: [{ filename: "forwarded.eml", content, contentDisposition: "attachment" }],
      })
      const mailbox = yield* open(account)
      const [message] = yield* Stream.runCollect(mailbox.after(0, new Date(0)))
      expect((yield* mailbox.attachments(message!)).map(({ name }) => name)).toEqual(["forwarded.eml", "inner.pdf"])
    }),
  )

  describe.each(["disconnect-immediately", "no-after"])("where a failed fetch means %s", (answer) => {
    const newStrictAccount = useDovecot(`imap_fetch_failure = ${answer}`)

    it.live("blames a message only while the server gives out others", () =>
      Effect.gen(function* () {
        const account = newStrictAccount()
        yield* account.deliver({ subject: "Paper 1" }, { subject: "Paper 2" }, { subject: "Paper 3" })
        const mailbox = yield* open(account)
        const messages = yield* Stream.runCollect(mailbox.after(0, new Date(0)))
        const outcomes = Effect.forEach(messages, (message) =>
          Effect.match(mailbox.attachments(message), { onSuccess: () => "read", onFailure: ({ _tag }) => _tag }),
        )
        account.damage("Paper 2")
        expect(yield* outcomes).toEqual(["read", "MessageUnreadable", "read"])
        account.damage("Paper")
        expect(yield* outcomes).toEqual(["MailServerDown", "MailServerDown", "MailServerDown"])
      }),
    )
  })

  it.live("tells a wrong password, a missing folder and a server without encryption apart", () =>
    Effect.gen(function* () {
      const account = newAccount()
      const refused = yield* Effect.flip(open(account, { secret: "wrong-secret" }))
      expect(refused._tag).toBe("MailLoginRefused")
      expect(refused.message).not.toContain("wrong-secret")
      expect((yield* Effect.flip(open(account, { mailbox: "Számlák" }))).message).toContain('has no folder "Számlák"')
      expect((yield* Effect.flip(open({ ...account, security: "starttls" }))).message).toContain("STARTTLS")
    }),
  )
})
