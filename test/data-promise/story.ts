import { fileURLToPath } from "node:url"
import { Effect, Redacted } from "effect"
import { ApiClient } from "../../src/http.ts"
import {
  Batches,
  Entitlements,
  Groups,
  Jobs,
  Notifications,
  Outbox,
  Recipients,
  Schedules,
  Switches,
  Tenants,
  Users,
} from "../../src/index.ts"
import {
  CompaniesApi,
  DocumentsApi,
  HandOverApi,
  LabelsApi,
  MailApi,
  RatesApi,
  TaxApi,
  UploadLinksApi,
} from "../../src/jobs/office/index.ts"
import { Plugins } from "../../src/jobs/plugins/index.ts"
import { signIn } from "../../src/services/people/sign-in.ts"
import { TestEngine } from "../../src/testing/index.ts"
import { Workflows } from "../../src/workflow.ts"
import { makePdf } from "../jobs/office/support/pdf.ts"
import {
  bookkeeper,
  Call,
  company,
  Crawl,
  Echo,
  type Outside,
  Post,
  Refuse,
  Resume,
  storyEnd,
  storyStart,
  supplier,
  Work,
} from "./app.ts"
import { addPartition } from "./chores.ts"

const usePeople = Effect.all([
  Recipients.save({
    id: "1",
    email: "user@example.com",
    locale: "hu",
    administrator: true,
    tenants: ["acme", company.taxNumber],
  }),
  Entitlements.grant("1", "reports"),
  Groups.add("customers", ["acme", "globex"]),
  Tenants.setWeight("acme", 3),
])

const useOffice = Effect.fnUntraced(function* ({ nav, m2m, mnb }: Outside) {
  const { taxNumber } = company
  const csv = `name,tax_number,nav_login,nav_password,nav_sign_key,interval\n${Object.values(company).join()},30`
  yield* (yield* ApiClient.for(CompaniesApi)).import({ payload: { csv } })
  yield* (yield* ApiClient.for(LabelsApi)).add({
    payload: { company: taxNumber, label: "utilities", partner: "Energia" },
  })
  nav.report({
    number: "MIN-1",
    supplier,
    customer: company,
    lines: [{ description: "Áramdíj", unitPrice: "12345.67" }],
  })

  const tax = yield* ApiClient.for(TaxApi)
  m2m.setTaxpayer(taxNumber, { owed: "412500", arrears: "38000" })
  yield* tax.addUser({ payload: m2m.addUser("accountant") })
  yield* tax.check({ payload: {} })

  for (const day of ["2026-02-24", "2026-02-25", "2026-02-27"]) mnb.publish(day, { EUR: "391.25" })
  yield* (yield* ApiClient.for(RatesApi)).sync({ payload: {} })

  const mail = yield* ApiClient.for(MailApi)
  const server = { host: "127.0.0.1", port: 1, security: "none", user: "office" } as const
  yield* mail.saveAccount({
    params: { name: "incoming" },
    payload: { ...server, protocol: "imap", credentials: { password: "imap-password" } },
  })
  yield* mail.saveAccount({
    params: { name: "outgoing" },
    payload: { ...server, protocol: "smtp", from: "office@example.com", credentials: { password: "smtp-password" } },
  })
  yield* mail.saveTask({
    params: { name: "bills" },
    payload: { account: "incoming", company: taxNumber, timing: { every: "1 hour" } },
  })
  yield* (yield* ApiClient.for(DocumentsApi)).add({ query: { name: "szerződés.pdf" }, payload: makePdf(["Contract"]) })
})

/** A paper that matches the invoice, a hand-over of both, and a tax query that fails. It needs the first sync. */
const usePapers = Effect.fnUntraced(function* ({ m2m }: Outside) {
  const { taxNumber } = company
  const paper = makePdf([`Invoice MIN-1, from ${supplier.taxNumber}-2-41 to ${taxNumber}-2-41`])
  yield* (yield* ApiClient.for(DocumentsApi)).add({ query: { name: "MIN-1.pdf", company: taxNumber }, payload: paper })
  yield* TestEngine.settle
  yield* (yield* ApiClient.for(HandOverApi)).prepare({ params: { company: taxNumber }, payload: {} })
  m2m.setTaxpayer(taxNumber, { status: 400 })
  yield* (yield* ApiClient.for(TaxApi)).check({ payload: {} })
  yield* TestEngine.settle
})

/** Gives the secrets that the database keeps only as digests. They open nothing but this recording. */
const handOutSecrets = Effect.gen(function* () {
  const { name } = bookkeeper
  const password = Redacted.make(bookkeeper.password)
  yield* Users.add(name, { role: "operator", groups: ["customers"] })
  yield* Users.setPassword(name, password)
  const { session } = yield* signIn(name, password)
  yield* Effect.flip(signIn(name, Redacted.make("a wrong guess")))
  const { token } = yield* Users.createToken(name, { label: "script" })
  const link = yield* Users.createLink(name)
  const upload = yield* (yield* ApiClient.for(UploadLinksApi)).add({ payload: { company: company.taxNumber } })
  return {
    session: Redacted.value(session),
    token: Redacted.value(token),
    passwordLink: Redacted.value(link).split("/").at(-1)!,
    uploadLink: upload.token,
  }
})

export type Secrets = Effect.Success<typeof handOutSecrets>

const usePlugins = Effect.gen(function* () {
  yield* Plugins.install(fileURLToPath(new URL("fixtures/plugin", import.meta.url)))
  yield* Plugins.disableJob("archive", "turned-off")
  yield* Plugins.runNow("archive", "keep", { user: 1 })
})

const useQueue = Effect.gen(function* () {
  yield* Work.enqueue(
    { text: 'árvíztűrő "tükör" \\ 🙂\n' },
    { tenant: "acme", user: "1", feature: "reports", notify: true },
  )
  yield* Work.enqueue({}, { user: "2", feature: "reports" })
  yield* Refuse.enqueue({}, { tenant: "acme" })
  yield* Jobs.cancel([(yield* Work.enqueue({}, { delay: "1 hour" })).id])
  yield* Batches.create({ name: "Finished", user: "1", items: [Work.request({}), Refuse.request({})] })
  yield* Schedules.set(Work, { key: "for-a-group", group: "customers", every: "1 hour" })
  yield* Schedules.pause((yield* Schedules.set(Work, { key: "paused", every: "1 hour" })).id)
})

const useCalendars = Effect.gen(function* () {
  yield* Schedules.set(Echo, {
    key: "on-working-days",
    rrule: "DTSTART:20260303T090000\nRRULE:FREQ=WEEKLY",
    zone: "UTC",
    calendar: "shop",
    onDayOff: "after",
  })
  yield* Switches.set("maintenance", true)
  yield* TestEngine.advance("1 second")
  yield* Switches.set("maintenance", false)
})

/** Halts a sequence, early enough for people to be alerted, and blocks a job behind it. */
const useOrder = Effect.gen(function* () {
  const inLine = { tenant: "globex", sequence: "ledger" }
  yield* Jobs.enqueueMany([
    Post.request("refused", inLine),
    Post.request("behind", { ...inLine, ref: "behind" }),
    Echo.request("large ".repeat(400), { tenant: "globex", after: ["behind"] }),
  ])
})

/** Leaves one piece of work in each state in which work can wait. */
const leaveWaiting = Effect.gen(function* () {
  yield* Resume.enqueue({})
  yield* Call.enqueue({})
  yield* Crawl.enqueueMany([{ payload: { host: "a" } }, { payload: { host: "a" } }])
  yield* Work.enqueue({ later: true }, { key: "later", delay: "10 minutes" })
  yield* Switches.pause({ tenant: "initech" })
  yield* Batches.create({
    name: "Unfinished",
    tenant: "initech",
    items: [Work.request({})],
    followUp: Work.request({ followUp: true }),
  })
  const held = yield* Schedules.set(Work, { key: "backfilled", tenant: "initech", cron: "0 6 * * *" })
  yield* Schedules.backfill(held.id, { from: new Date("2026-02-27"), to: storyStart })
  const { id } = yield* Workflows.start("Order", { id: "signalled early" }, { tenant: "globex" })
  yield* Workflows.signal(id, "shipped", "T-1")
  yield* Workflows.start("Order", { id: "not signalled" }, { tenant: "globex" })
  yield* Switches.set("email", false)
  yield* Outbox.add({ to: ["user@example.com"], subject: "Still to be sent", text: "Hello" })
  yield* TestEngine.settle
})

/** Uses every feature that stores something. Add to it with each new one. */
export const story = Effect.fnUntraced(function* (outside: Outside) {
  yield* addPartition(10)
  yield* usePeople
  yield* useOffice(outside)
  yield* usePlugins
  yield* useQueue
  yield* useOrder
  yield* TestEngine.advance("2 minutes")
  yield* usePapers(outside)
  yield* useCalendars
  yield* TestEngine.outage("86 minutes")
  yield* TestEngine.tick()
  yield* Notifications.markRead({ user: "1" })
  yield* TestEngine.advanceTo(storyEnd)
  yield* addPartition(1000)
  yield* leaveWaiting
  return yield* handOutSecrets
})
