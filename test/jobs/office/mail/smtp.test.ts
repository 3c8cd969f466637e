import { expect, it } from "@effect/vitest"
import { Effect, Redacted } from "effect"
import type { MailLogin } from "../../../../src/jobs/office/mail/login.ts"
import { Smtp } from "../../../../src/jobs/office/mail/smtp.ts"
import { smtpSecret, startSmtp } from "../support/smtp.ts"

const message = { messageId: "<1@office.test>", from: "office@office.test", to: ["a@b.test"], subject: "Hi", text: "x" }

const open = (address: MailLogin, secret = smtpSecret, method: "password" | "oauth" = "password") =>
  Smtp.use((smtp) => smtp.open({ ...address, auth: { user: "office", method, secret: Redacted.make(secret) } })).pipe(
    Effect.provide(Smtp.layer),
  )

it.live("a line break in a subject adds no header and no recipient", () =>
  Effect.gen(function* () {
    const { address, received } = yield* startSmtp
    const session = yield* open(address, smtpSecret, "oauth")
    yield* session.send({ ...message, subject: "Számla\r\nBcc: other@b.test" })
    expect(received).toMatchObject([{ recipients: ["a@b.test"], subject: "Számla Bcc: other@b.test" }])
  }),
)

it.live("a refused login does not quote the password, even when the server does", () =>
  Effect.gen(function* () {
    const { address } = yield* startSmtp
    const error = yield* Effect.flip((yield* open(address, "wrong-secret")).send(message))
    expect(error._tag).toBe("MailLoginRefused")
    expect(error.message).toContain("Wrong password ***")
  }),
)

it.live("nothing is sent in the clear where STARTTLS was asked for", () =>
  Effect.gen(function* () {
    const { address, received } = yield* startSmtp
    const error = yield* Effect.flip((yield* open({ ...address, security: "starttls" })).send(message))
    expect(error.message).toContain("STARTTLS")
    expect(received).toEqual([])
  }),
)
