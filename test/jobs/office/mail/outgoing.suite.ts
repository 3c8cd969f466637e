import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Job, JobError, Notifications, Outbox, Recipients, Schedules, Switches } from "../../../../src/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { addCompanies, alfa, api, backOffice, beta, scheduledTypes, told } from "../support/back-office.ts"
import { smtpSecret, startSmtp } from "../support/smtp.ts"

type Server = Effect.Success<typeof startSmtp>

const addSmtp = ({ address }: Server) =>
  Effect.flatMap(api.mail, (mail) =>
    mail.saveAccount({
      params: { name: "out" },
      payload: {
        ...address,
        protocol: "smtp",
        user: "office",
        from: "Iroda <office@office.test>",
        credentials: { password: smtpSecret },
      },
    }),
  )

const withSmtp = <A, E, R>(body: (server: Server) => Effect.Effect<A, E, R>) =>
  Effect.flatMap(startSmtp, (server) =>
    Effect.andThen(addSmtp(server), body(server)).pipe(Effect.provide(backOffice())),
  )

const post = (...to: Array<string>) => Outbox.add({ to, subject: "Értesítő", text: "Szép napot!" })
const states = Effect.map(Outbox.list(), (mails) => mails.map(({ to, state }) => `${to.join()} ${state}`).toSorted())

it.effect("a notification reaches its user by mail once, and idle minutes open no connection", () =>
  withSmtp(
    Effect.fnUntraced(function* ({ received, state }) {
      yield* Recipients.save({ id: "anna", email: "anna@client.test", tenants: [alfa] })
      yield* Switches.set("email", false)
      yield* Notifications.send({ tenant: alfa, title: "Új számla", message: "Megjött.", email: true })
      yield* TestEngine.advance("2 minutes")
      expect(received).toEqual([])

      yield* Switches.set("email", true)
      yield* TestEngine.advance("4 minutes")
      expect(received).toMatchObject([
        {
          recipients: ["anna@client.test"],
          from: { name: "Iroda" },
          subject: "Új számla",
          text: expect.stringContaining("Megjött."),
        },
      ])
      expect(state.connections).toBe(1)
    }),
  ),
)

it.effect("an outage loses no mail", () =>
  withSmtp(
    Effect.fnUntraced(function* ({ received, state }) {
      state.down = true
      yield* post("a@client.test")
      yield* post("b@client.test")
      yield* TestEngine.advance("10 minutes")
      expect(yield* states).toEqual(["a@client.test pending", "b@client.test pending"])
      state.down = false
      yield* TestEngine.advance("5 minutes")
      expect(received.flatMap((mail) => mail.recipients).toSorted()).toEqual(["a@client.test", "b@client.test"])
    }),
  ),
)

it.effect("of three recipients, one gets it now, a greylisted one later, and an unknown one is reported", () =>
  withSmtp(
    Effect.fnUntraced(function* ({ received, state }) {
      yield* post("anna@client.test", "later@client.test", "nobody@client.test")
      yield* TestEngine.advance("2 minutes")
      state.greylisting = false
      yield* TestEngine.advance("6 minutes")
      expect(received.map((mail) => mail.recipients)).toEqual([["anna@client.test"], ["later@client.test"]])
      expect(yield* states).toContain("nobody@client.test failed")
      expect(yield* told()).toEqual([expect.stringContaining("550 No such user")])

      const failed = (yield* Outbox.list()).find((mail) => mail.state === "failed")
      yield* (yield* api.mail).retry({ params: { id: failed!.id } })
      expect(yield* states).toContain("nobody@client.test pending")
    }),
  ),
)

it.effect("the sweep requeues what a dead worker was sending, under the same Message-ID, and prunes old mail", () =>
  withSmtp(
    Effect.fnUntraced(function* ({ received }) {
      const { messageId } = yield* post("anna@client.test")
      yield* Outbox.take(1)
      yield* TestEngine.advance("29 minutes")
      expect(received).toEqual([])
      yield* TestEngine.advance("3 minutes")
      expect(received).toMatchObject([{ messageId: `<${messageId}@office.test>` }])

      yield* Switches.set("email", false)
      yield* TestEngine.outage("31 days")
      yield* TestEngine.advance("1 hour")
      expect(yield* states).toEqual([])
    }),
  ),
)

describeOnBoth("the weekly digest", (database) => {
  const Import = Job.make("bank_import")
  let bankIsDown = true
  const host = Layer.mergeAll(
    Import.toLayer((found, run) =>
      found === 0 && bankIsDown
        ? Effect.fail(new JobError({ class: "permanent", message: `The bank refused ${run.tenant}.` }))
        : Effect.sync(() => run.report({ found: Number(found) })),
    ),
  )

  it.effect("gives each user their own companies' results and open failures, in their language", () =>
    Effect.flatMap(startSmtp, (server) =>
      Effect.gen(function* () {
        yield* addCompanies
        yield* Recipients.save({ id: "anna", email: "anna@client.test", tenants: [alfa] })
        yield* Recipients.save({ id: "bela", email: "bela@client.test", tenants: [beta], locale: "hu" })
        yield* Recipients.save({ id: "idle", email: "idle@client.test", tenants: ["another"] })
        bankIsDown = true
        yield* Import.enqueueMany([
          { payload: 2, tenant: alfa },
          { payload: 3, tenant: alfa },
          { payload: 0, tenant: alfa, key: "statement" },
          { payload: 0, tenant: beta, key: "statement" },
        ])
        yield* TestEngine.advance("55 minutes")
        bankIsDown = false
        yield* Import.enqueue(0, { tenant: beta, key: "statement" })
        yield* addSmtp(server)
        yield* TestEngine.advance("7 minutes")

        expect(yield* scheduledTypes).toEqual(["email", "integrity_check", "mail_sweep", "morning_mail", "taskdigest"])
        expect((yield* Schedules.get("taskdigest")).nextAt).toEqual(new Date("2026-01-19T04:30:00Z"))
        const digests = server.received.filter(({ subject }) => subject?.includes("2026-01-05 – 2026-01-12"))
        expect(
          Object.fromEntries(digests.map(({ recipients, text }) => [recipients.join(), text?.trim().split("\n")])),
        ).toEqual({
          "anna@client.test": [
            "Weekly digest, 2026-01-05 – 2026-01-12",
            "",
            "Alfa Kft.",
            "  bank_import: 5 found; runs: 2 succeeded, 1 failed",
            "  Open failures:",
            `    bank_import: The bank refused ${alfa}.`,
          ],
          "bela@client.test": [
            "Heti összesítő, 2026-01-05 – 2026-01-12",
            "",
            "Béta Zrt.",
            "  bank_import: 0 találat; futások: 1 sikeres, 1 hibás",
          ],
        })
      }).pipe(Effect.provide(backOffice({ database, host }))),
    ),
  )
})
