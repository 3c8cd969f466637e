import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import {
  Batches,
  Entitlements,
  Job,
  Jobs,
  Notifications,
  Recipients,
  Schedules,
  Source,
  Switches,
} from "../../../../src/index.ts"
import { HostSlots, IntegrityCheck } from "../../../../src/jobs/office/index.ts"
import { addDocument } from "../../../../src/jobs/office/documents/add.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { describeOnBoth } from "../../../support/databases.ts"
import { addCompanies, alfa, backOffice, query, scheduledTypes, start, told } from "../support/back-office.ts"

const inDays = (days: number) => new Date(start.getTime() + days * 86_400_000)

describeOnBoth("the integrity check", (database) => {
  it.effect("is silent while all is well, and then names what is off, once", () =>
    Effect.gen(function* () {
      yield* addCompanies
      const { id } = yield* addDocument({ company: alfa, name: "notes.txt", content: Buffer.from("abc") })
      yield* TestEngine.advance("1 day")
      expect(yield* TestEngine.runs(IntegrityCheck)).toMatchObject([{ result: { findings: [] } }])
      expect(yield* told()).toEqual([])

      const batch = yield* Batches.create({ name: "lost", items: [{ type: "unhandled", payload: {} }] })
      yield* query("delete from cronqueue.job where type = 'unhandled'")
      const [waiting] = yield* Jobs.enqueueMany([{ type: "unhandled", payload: {} }])
      yield* query("update office.document set content = 'ab'")
      yield* query(`update office.company set nav_credentials = 'v1.AAAA' where id = '${alfa}'`)
      yield* query(`insert into office.invoice (company_id, direction, supplier_tax_number, number, transaction_ids, downloaded_at)
        values ('${alfa}', 'INBOUND', '1', 'A-1', '{}', cronqueue.now())`)
      yield* TestEngine.outage("1 day")
      yield* TestEngine.advance("2 days")
      expect((yield* TestEngine.runs(IntegrityCheck)).at(-1)?.result).toMatchObject({
        findings: [
          { check: "job_waiting", examples: [String(waiting!.id)] },
          { check: "batch_count", examples: [String(batch.id)] },
          { check: "invoice_content", count: 1 },
          { check: "document_content", examples: [String(id)] },
          { check: "credentials", examples: [`company ${alfa}`] },
        ],
      })
      const reports = (yield* told()).filter((message) => message?.includes("Jobs have been due"))
      expect(reports).toEqual([expect.stringContaining("no longer match their checksums")])
    }).pipe(Effect.provide(backOffice({ database }))),
  )
})

it.effect("a subscription is warned of twice and then ended, unless it is renewed", () =>
  Effect.gen(function* () {
    const titles = (user: string) =>
      Effect.map(Notifications.list({ user }), (all) => all.map(({ title }) => title["en"]).toReversed())
    for (const user of ["anna", "bela"]) {
      yield* Recipients.save({ id: user })
      yield* Entitlements.grant(user, "nav", { until: inDays(16) })
    }
    yield* Entitlements.grant("anna", "mail")
    yield* TestEngine.advance("2 days")
    expect(yield* told()).toEqual([])
    yield* TestEngine.advance("5 days")
    yield* Entitlements.grant("bela", "nav", { until: inDays(365) })
    yield* TestEngine.advance("12 days")

    const soon = "Your nav subscription ends soon"
    expect(yield* titles("anna")).toEqual([soon, soon, "Your nav subscription has ended"])
    expect(yield* titles("bela")).toEqual([soon])
    expect((yield* Entitlements.list).map(({ user, feature }) => `${user} ${feature}`)).toEqual([
      "anna mail",
      "bela nav",
    ])
  }).pipe(Effect.provide(backOffice())),
)

it.effect(
  "a host's job type is scheduled once it is bound, under its switch, and at the host's own time if it gives one",
  () => {
    const host = Layer.mergeAll(
      HostSlots.email_ai.toLayer(() => Effect.void),
      HostSlots.otpkelfo_ingest.toLayer(() => Effect.void),
      HostSlots.recovery_fee.toLayer(() => Effect.void),
      Source.make("fees", HostSlots.recovery_fee, [{ key: "monthly", cron: "0 6 1 * *", payload: {} }]),
    )
    return Effect.gen(function* () {
      yield* TestEngine.advance("5 minutes")
      yield* Switches.set("email", false)
      yield* TestEngine.advance("1 day")
      expect(yield* TestEngine.runs(HostSlots.email_ai)).toHaveLength(2)
      expect(yield* TestEngine.runs(HostSlots.otpkelfo_ingest)).toMatchObject([
        { scheduledFor: new Date("2026-01-12T04:40Z") },
      ])
      expect(yield* TestEngine.runs(HostSlots.recovery_fee)).toEqual([])
      expect(yield* scheduledTypes).toEqual(["integrity_check", "otpkelfo_ingest", "recovery_fee"])
    }).pipe(Effect.provide(backOffice({ host })))
  },
)

it.effect("a host's handler replaces a built-in one, and needs none of its set-up", () => {
  const Digest = Job.make("taskdigest")
  return Effect.gen(function* () {
    yield* TestEngine.advance("2 hours")
    expect(yield* TestEngine.runs(Digest)).toMatchObject([{ outcome: "succeeded", result: "the host's" }])
    expect((yield* Schedules.get("taskdigest")).nextAt).toEqual(new Date("2026-01-19T04:30:00Z"))
  }).pipe(Effect.provide(backOffice({ host: Digest.toLayer(() => Effect.succeed("the host's")) })))
})
