import { Effect, Layer, Schema } from "effect"
import { Activity, DurableDeferred, Workflow } from "effect/workflow"
import { vatByRate } from "../../jobs/office/invoices/vat.ts"
import { Workflows } from "../../workflow.ts"
import { clients } from "./cast.ts"
import { dayInMonth } from "./last-month.ts"

const Approved = DurableDeferred.make("approved")

/** Sums a company's VAT for a month, and waits until someone approves it on the Workflows page. */
const MonthClose = Workflow.make("MonthClose", {
  payload: { company: Schema.String, from: Schema.String, to: Schema.String },
  success: Schema.Struct({ vatBalanceHuf: Schema.String }),
  idempotencyKey: ({ company, from }) => `${company}/${from}`,
}).annotate(Workflows.Signals, [Approved])

export const monthClose = MonthClose.toLayer(
  Effect.fnUntraced(function* ({ company, from, to }) {
    const balance = Effect.map(Effect.orDie(vatByRate(company, { from, to })), ({ balanceHuf }) => balanceHuf)
    const vatBalanceHuf = yield* Activity.make({ name: "sum the VAT", success: Schema.String, execute: balance })
    yield* DurableDeferred.await(Approved)
    return { vatBalanceHuf }
  }),
).pipe(Layer.provide(Workflows.layer))

/** Starts last month's close for each client, and approves the last client's. */
export const closeLastMonth = Effect.fnUntraced(function* (now: Date) {
  const period = { from: dayInMonth(now, -1, 1), to: dayInMonth(now, 0, 0) }
  for (const client of clients) {
    const tenant = client.taxNumber
    const { id } = yield* Workflows.start(MonthClose._tag, { company: tenant, ...period }, { tenant })
    if (client === clients.at(-1)) yield* Workflows.signal(id, "approved")
  }
})
