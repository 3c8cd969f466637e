import { ConfigProvider, Effect, Layer, Redacted, Schema, Stream } from "effect"
import { SqlClient } from "effect/sql"
import { Activity, DurableClock, DurableDeferred, Workflow } from "effect/workflow"
import { ApiClient, Http } from "../../src/http.ts"
import {
  type Alert,
  Alerts,
  Calendar,
  Hook,
  Job,
  JobError,
  Migrations,
  Source,
  Step,
  Tenants,
} from "../../src/index.ts"
import {
  Imap,
  M2mSimulator,
  type MailLogin,
  MnbSimulator,
  NavSimulator,
  officeJobs,
  officePack,
  officeServices,
  Smtp,
} from "../../src/jobs/office/index.ts"
import { pluginsPack } from "../../src/jobs/plugins/index.ts"
import { TestEngine, type TestEngineOptions } from "../../src/testing/index.ts"
import { Workflows } from "../../src/workflow.ts"
import { makePdf } from "../jobs/office/support/pdf.ts"

/** When the recorded story begins and ends, on a Monday. */
export const [storyStart, storyEnd] = [new Date("2026-03-02T11:20:00Z"), new Date("2026-03-02T12:50:00Z")]

export const encryptionKey = "the made-up key of the recorded databases"

export const company = {
  name: "Próba Pékség Kft.",
  taxNumber: "90000009",
  login: "probalogin",
  password: "nav-password",
  signKey: "nav-sign-key",
}

export const supplier = { name: "Minta Energia Zrt.", taxNumber: "91000002", bankAccount: "99900016-10000001" }

export const migrationSets = [Migrations.engine, officePack.migrations, pluginsPack.migrations]

export const Work = Job.make("work")
export const Refuse = Job.make("refuse")
export const Resume = Job.make("resume", { timeout: "1 day" })
export const Crawl = Job.make("crawl", {
  concurrency: { perKey: 1 },
  limitKey: "host",
  rate: { limit: 1, per: "1 hour" },
})
export const Call = Job.make("call", { dependency: { name: "partner", failures: 1, probeEvery: "20 minutes" } })

export const Post = Job.make("post", { haltSequence: true, onFailure: "echo" })
export const Echo = Job.make("echo")

const orderNamed = <const Name extends string>(name: Name) =>
  Workflow.make(name, { payload: { id: Schema.String }, success: Schema.String, idempotencyKey: ({ id }) => id })
const Shipped = DurableDeferred.make("shipped", { success: Schema.String })
const Order = orderNamed("Order").annotate(Workflows.Signals, [Shipped])
const Delivery = orderNamed("Delivery")

export const bookkeeper = { name: "anna", password: "a made-up password for Anna" }

/** Each activity's result says when it ran, so one that ran twice shows. */
const workflows = (recording: boolean) => {
  const step = (name: string) =>
    Activity.make({ name, success: Schema.String, execute: Effect.succeed(`${name} ${recording ? "then" : "now"}`) })
  return Layer.mergeAll(
    Order.toLayer(
      Effect.fnUntraced(function* (order) {
        return [yield* step("reserved"), yield* Delivery.execute(order), yield* DurableDeferred.await(Shipped)].join(
          ", ",
        )
      }),
    ),
    Delivery.toLayer(() => Effect.andThen(DurableClock.sleep({ name: "road", duration: "1 hour" }), step("delivered"))),
  ).pipe(Layer.provide(Workflows.layer))
}

const shopTables = Migrations.layer({
  name: "shop",
  schema: "shop",
  steps: [
    {
      name: "customers",
      sql: "create table shop.customer (id text primary key); insert into shop.customer values ('acme')",
    },
  ],
})

/** A host's own jobs. While the story is recorded, some of them fail or never end. */
const shop = ({ alerts }: Outside, recording: boolean) =>
  Layer.mergeAll(
    Work.toLayer((payload, run) => Effect.sync(() => (run.log("Worked"), run.report({ summary: "Done" }), payload))),
    Crawl.toLayer(() => Effect.void),
    Refuse.toLayer(() =>
      recording ? Effect.fail(new JobError({ class: "permanent", message: "Refused" })) : Effect.void,
    ),
    Call.toLayer(() => (recording ? Effect.fail(new JobError({ class: "transient", message: "Down" })) : Effect.void)),
    Resume.toLayer((_, run) =>
      recording ? Effect.andThen(run.saveCheckpoint({ page: 7 }), Effect.never) : Effect.succeed(run.checkpoint),
    ),
    Post.toLayer((payload) =>
      recording && payload === "refused"
        ? Effect.fail(new JobError({ class: "permanent", message: "Refused" }))
        : Effect.succeed(payload),
    ),
    Echo.toLayer((payload, run) =>
      Effect.map(run.after, (parents) => ({ payload, parents: parents.map(({ result }) => result) })),
    ),
    workflows(recording),
    Hook.bind("order.placed", Echo.name),
    Calendar.make("shop", ["2026-03-03"]),
    Alerts.channel("pager", (alert) => Effect.sync(() => alerts.push(alert))),
    Tenants.eraser("crm", {
      erase: (tenant) => (recording && tenant !== company.taxNumber ? Effect.fail(new Error("Down.")) : Effect.void),
    }),
    Source.sql("statements", "select id as key, id as tenant, '*/15 * * * *' as cron from shop.customer", {
      type: "work",
    }),
    Step.make("tidy", { every: "day" }, Effect.void),
  ).pipe(Layer.provide(shopTables))

/** Simulators of all that is outside. The mail servers note the passwords that they are given. */
export const startOutside = Effect.gen(function* () {
  const outside = yield* Effect.all({ nav: NavSimulator.start(), m2m: M2mSimulator.start(), mnb: MnbSimulator.start() })
  outside.nav.addTaxpayer(company)
  const passwords = new Set<string | undefined>()
  const sent: Array<string> = []
  const alerts: Array<Alert> = []
  const logIn = ({ auth }: MailLogin) => Effect.sync(() => passwords.add(auth && Redacted.value(auth.secret)))
  const message = { uid: 1, bytes: 1, messageId: "<1@example.com>", from: "bills@example.com", subject: "Számla" }
  const mailServers = Layer.mergeAll(
    Layer.succeed(Imap, {
      open: (login) =>
        Effect.as(logIn(login), {
          uidValidity: "1",
          after: (uid) => Stream.fromIterable(uid < message.uid ? [message] : []),
          attachments: () => Effect.succeed([{ name: "bill.pdf", content: makePdf(["Amount due"]) }]),
        }),
    }),
    Layer.succeed(Smtp, {
      open: (login) =>
        Effect.as(logIn(login), {
          verify: Effect.void,
          send: ({ subject }) => Effect.sync(() => (sent.push(subject), { rejected: [] })),
        }),
    }),
  )
  return { ...outside, mailServers, passwords, sent, alerts }
})

export type Outside = Effect.Success<typeof startOutside>

/** The engine with both packs and a host's jobs, and the API, on the caller's database. */
export const engineOn = (
  outside: Outside,
  options: Pick<TestEngineOptions, "start" | "manual"> & { recording?: boolean },
) => {
  const settings = ConfigProvider.fromUnknown({
    CRONQUEUE_ENCRYPTION_KEY: encryptionKey,
    NAV_BASE_URL: outside.nav.url,
    NAV_REQUESTS_PER_SECOND: "off",
    NAV_M2M_BASE_URL: outside.m2m.url,
    MNB_URL: outside.mnb.url,
  })
  const office = Layer.provideMerge(officeJobs, Layer.merge(officeServices, outside.mailServers))
  const app = Layer.mergeAll(office, pluginsPack.layer, shop(outside, options.recording ?? false))
  const engine = Layer.unwrap(
    SqlClient.SqlClient.useSync((sql) =>
      TestEngine.layer(Layer.provide(app, ConfigProvider.layer(settings)), {
        ...options,
        database: Layer.succeed(SqlClient.SqlClient, sql),
      }),
    ),
  )
  return Layer.mergeAll(
    Http.inProcess({ packs: [officePack, pluginsPack] }),
    Layer.effectDiscard(Effect.all([outside.nav.followClock, outside.m2m.followClock])),
  ).pipe(Layer.provideMerge(engine), Layer.fresh)
}

/** What the API answers to a GET under `/api/v1`: its JSON, or else its text. */
export const read = Effect.fnUntraced(function* (path: string) {
  const response = yield* (yield* ApiClient).get(`/api/v1${path}`)
  if (response.status !== 200) return yield* Effect.die(`GET ${path} gave ${response.status}: ${yield* response.text}`)
  return yield* response.headers["content-type"]?.includes("json") ? response.json : response.text
})
