import { Batches, Job, Migrations, Source } from "cronqueue"
import { Context, Data, Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"

export class SmtpDown extends Data.TaggedError("SmtpDown") {}
export class NoSuchMailbox extends Data.TaggedError("NoSuchMailbox") {}

export class Mailer extends Context.Service<
  Mailer,
  { readonly send: (to: string, subject: string) => Effect.Effect<void, SmtpDown | NoSuchMailbox> }
>()("Mailer") {}

const Tables = Migrations.layer({
  name: "billing",
  schema: "billing",
  steps: [{ name: "customers", sql: "create table billing.customer (email text primary key)" }],
})

export const SendMail = Job.make("send_mail", {
  payload: Schema.Struct({ to: Schema.String, subject: Schema.String }),
  errors: { SmtpDown: "transient", NoSuchMailbox: "permanent" },
})

const SendMailLive = SendMail.toLayer(({ to, subject }) => Mailer.use((mailer) => mailer.send(to, subject)))

const customers = SqlClient.use((sql) => sql<{ email: string }>`select email from billing.customer order by email`)

// The table is the truth: a row has a schedule for as long as it is there.
const Statements = Source.make(
  "statements",
  SendMail,
  Effect.map(customers, (rows) =>
    rows.map(({ email }) => ({ key: email, cron: "0 7 1 * *", payload: { to: email, subject: "Your statement" } })),
  ),
)

export const Billing = Layer.mergeAll(Tables, SendMailLive, Statements)

/** The job and the row are stored together, or neither is. */
export const signUp = Effect.fn(function* (email: string) {
  const sql = yield* SqlClient
  yield* sql.withTransaction(
    Effect.andThen(
      SendMail.enqueue({ to: email, subject: "Welcome" }),
      sql`insert into billing.customer (email) values (${email})`,
    ),
  )
})

/** Mails every customer, as one batch with live counts. */
export const announce = Effect.fn(function* (subject: string) {
  const items = (yield* customers).map(({ email }) => SendMail.request({ to: email, subject }))
  return yield* Batches.create({ name: subject, items })
})
