import { describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { Recipients } from "../../../../src/index.ts"
import { EmailTask } from "../../../../src/jobs/office/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { addCompanies, alfa, api, backOffice, query, start, told } from "../support/back-office.ts"
import { hasDovecot, imapSecret, useDovecot } from "../support/dovecot.ts"
import { startTokenServer } from "../support/oauth.ts"
import { makePdf } from "../support/pdf.ts"

describe.skipIf(!hasDovecot)("mail tasks", () => {
  const newAccount = useDovecot()
  type Mail = Effect.Success<typeof api.mail>
  type Credentials = Parameters<Mail["saveAccount"]>[0]["payload"]["credentials"]
  type Task = Partial<Parameters<Mail["saveTask"]>[0]["payload"]>

  const setUp = Effect.fnUntraced(function* (task: Task = {}, credentials: Credentials = { password: imapSecret }) {
    const account = newAccount()
    const { host, port, security, user } = account
    const mail = yield* api.mail
    yield* addCompanies
    yield* Recipients.save({ id: "anna", tenants: [alfa] })
    yield* mail.saveAccount({
      params: { name: "in" },
      payload: { protocol: "imap", host, port, security, user, credentials },
    })
    const payload = { account: "in", company: alfa, timing: { frequency: "hourly" }, ...task }
    yield* mail.saveTask({ params: { name: "invoices" }, payload })
    return account
  })

  const stored = Effect.flatMap(api.documents, (documents) => documents.list({ query: {} })).pipe(
    Effect.map(({ items }) => items.toReversed()),
  )
  const names = Effect.map(stored, (documents) => documents.map(({ name }) => name))
  const file = (filename: string) => ({ attachments: [{ filename, content: `content of ${filename}` }] })

  describeOnBoth("a PDF attached to a message", (database) => {
    it.effect("becomes a document with its text, once", () =>
      Effect.gen(function* () {
        const account = yield* setUp({ timing: { frequency: "daily", hour: 6, minute: 30 } })
        const attachments = [{ filename: "számla.pdf", content: makePdf(["Fizetendö: 12 700 Ft"]) }]
        yield* account.deliver({ subject: "Januári számla", attachments })
        yield* TestEngine.advance("1 day")
        yield* account.deliver({ subject: "Fwd: Januári számla", attachments })
        yield* TestEngine.advance("3 hours")

        const documents = yield* stored
        expect(documents).toMatchObject([
          { company: alfa, name: "számla.pdf", mail: { task: "invoices", subject: "Januári számla" } },
        ])
        const { text } = yield* (yield* api.documents).get({ params: { id: documents[0]!.id } })
        expect(text).toBe("Fizetendö: 12 700 Ft")
        const runs = yield* TestEngine.runs(EmailTask)
        expect(runs.map((run) => run.scheduledFor?.toISOString())).toEqual(
          ["12", "13"].map((day) => `2026-01-${day}T05:30:00.000Z`),
        )
        expect(yield* told("anna")).toEqual(["Mail task invoices stored 1 new document."])
        expect(JSON.stringify(yield* query("select * from office.mail_account"))).not.toContain(imapSecret)
      }).pipe(Effect.provide(backOffice({ database }))),
    )
  })

  it.effect("only new messages that match are read, and a renumbered folder loses and doubles nothing", () =>
    Effect.gen(function* () {
      const filter = { from: "@SUPPLIER.test", subject: "számla", attachment: "*.xml" }
      const account = yield* setUp({ mailbox: "Számlák", filter })
      const base = { mailbox: "Számlák", subject: "Új SZÁMLA" }
      yield* account.withClient((client) => client.mailboxCreate("Számlák"))
      yield* account.deliver(
        { ...base, ...file("old.xml"), receivedAt: new Date(start.getTime() - 12 * 3_600_000) },
        { ...base, ...file("stranger.xml"), from: "a@other.test" },
        { ...base, ...file("offer.xml"), subject: "Ajánlat" },
        { ...base, ...file("terms.txt") },
        { ...base, ...file("first.xml") },
      )
      yield* TestEngine.advance("1 hour")
      expect(yield* names).toEqual(["first.xml"])

      yield* account.withClient((client) => client.mailboxDelete("Számlák").then(() => client.mailboxCreate("Számlák")))
      yield* account.deliver({ ...base, ...file("first.xml") }, { ...base, ...file("second.xml") })
      yield* TestEngine.advance("1 hour")
      expect(yield* names).toEqual(["first.xml", "second.xml"])
    }).pipe(Effect.provide(backOffice())),
  )

  it.effect("a message that cannot be parsed is reported, and those after it are still read", () =>
    Effect.gen(function* () {
      const account = yield* setUp()
      const nested = Array.from(
        { length: 400 },
        (_, i) => `Content-Type: multipart/mixed; boundary=b${i}x\r\n\r\n--b${i}x\r\n`,
      )
      yield* account.withClient((client) => client.append("INBOX", `Subject: Deep\r\n${nested.join("")}\r\n`))
      yield* account.deliver(file("after.xml"))
      yield* TestEngine.advance("2 hours")
      expect(yield* names).toEqual(["after.xml"])
      expect(yield* told("anna")).toEqual([
        expect.stringContaining('passed over "Deep"'),
        expect.stringContaining("1 new"),
      ])
    }).pipe(Effect.provide(backOffice())),
  )

  it.effect("a message that the server always refuses is reported once, and those around it are read", () =>
    Effect.gen(function* () {
      const account = yield* setUp({ filter: { subject: "invoice" } })
      const mail = (name: string) => ({ subject: `Invoice ${name}`, ...file(`${name}.xml`) })
      yield* account.deliver(mail("before"), mail("damaged"), mail("after"))
      account.damage("Invoice damaged")
      yield* TestEngine.advance("3 hours")
      expect(yield* names).toEqual(["before.xml", "after.xml"])
      expect(yield* told("anna")).toEqual([
        expect.stringMatching(/passed over .*the server refuses it/),
        expect.stringContaining("2 new"),
      ])
    }).pipe(Effect.provide(backOffice())),
  )

  it.effect("a pasted photo is stored, and a filter on file names lets archives and Outlook's wrapper through", () =>
    Effect.gen(function* () {
      const account = yield* setUp({ filter: { attachment: "*.pdf, *.jpg" } })
      yield* account.deliver({
        html: '<img src="cid:logo"><img src="cid:photo">',
        attachments: [
          { filename: "logo.jpg", content: Buffer.alloc(4000, 1), cid: "logo" },
          { filename: "IMG_0412.jpg", content: Buffer.alloc(90_000, 2), cid: "photo" },
          { filename: "Számlák.ZIP", content: "zip" },
          { filename: "ATT00001.dat", content: "tnef", contentType: "application/ms-tnef" },
          { filename: "terms.txt", content: "terms" },
        ],
      })
      yield* TestEngine.advance("1 hour")
      expect(yield* names).toEqual(["IMG_0412.jpg", "Számlák.ZIP", "winmail.dat"])
    }).pipe(Effect.provide(backOffice())),
  )

  it.effect("a task that is off reads nothing, and catches up when it is on again", () =>
    Effect.gen(function* () {
      const account = yield* setUp()
      const mail = yield* api.mail
      yield* mail.switchTask({ params: { name: "invoices" }, payload: { active: false } })
      yield* account.deliver(file("waiting.xml"))
      yield* TestEngine.advance("3 hours")
      expect(yield* TestEngine.runs(EmailTask)).toEqual([])
      yield* mail.switchTask({ params: { name: "invoices" }, payload: { active: true } })
      yield* TestEngine.advance("1 hour")
      expect(yield* names).toEqual(["waiting.xml"])
      expect((yield* Effect.flip(mail.removeAccount({ params: { name: "in" } }))).message).toContain("invoices")
    }).pipe(Effect.provide(backOffice())),
  )

  it.effect("OAuth keeps up with replaced refresh tokens, and a revoked one is reported once", () =>
    Effect.flatMap(startTokenServer(imapSecret), ({ tokenUrl, state }) =>
      Effect.gen(function* () {
        const account = yield* setUp({}, { tokenUrl, clientId: "app", refreshToken: "refresh-0" })
        yield* TestEngine.advance("1 hour")
        yield* account.deliver(file("by-oauth.xml"))
        yield* TestEngine.advance("1 hour")
        expect(yield* names).toEqual(["by-oauth.xml"])
        state.generation = -1
        yield* TestEngine.advance("4 hours")
        expect((yield* told("anna")).slice(1)).toEqual([expect.stringContaining("OAuth: invalid_grant")])
        const today = yield* (yield* api.today).get({ query: {} })
        expect(today.sections.find(({ kind }) => kind === "failedMailTasks")?.items).toMatchObject([
          { company: alfa, text: { hu: expect.stringContaining("Jelentkezzen be újra") } },
        ])
      }).pipe(Effect.provide(backOffice())),
    ),
  )
})
