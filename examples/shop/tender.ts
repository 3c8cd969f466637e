import { Array, Effect, Layer, Schedule, Schema } from "effect"
import { Activity, Workflow } from "effect/workflow"
import { Backend, SupplierDown } from "./backend.ts"

const Offer = Schema.Struct({ supplier: Schema.Int, cents: Schema.Int })

const Quote = Workflow.make("Quote", {
  payload: { tenderId: Schema.String, sku: Schema.String, supplier: Schema.Int },
  success: Offer,
  error: SupplierDown,
  idempotencyKey: ({ tenderId, supplier }) => `${tenderId}/${supplier}`,
})

export const Tender = Workflow.make("Tender", {
  payload: { tenderId: Schema.String, sku: Schema.String },
  success: Schema.Struct({ offers: Schema.Int, best: Schema.NullOr(Offer) }),
  idempotencyKey: ({ tenderId }) => tenderId,
})

const QuoteLive = Quote.toLayer(({ sku, supplier }) =>
  Activity.make({
    name: "ask",
    success: Schema.Int,
    error: SupplierDown,
    execute: Backend.use((backend) => backend.priceAt(supplier, sku)),
  }).pipe(
    Activity.retry({ schedule: Schedule.spaced("10 minutes"), times: 2 }),
    Effect.map((cents) => ({ supplier, cents })),
  ),
)

/** A fan-out and a join: asks 50 suppliers at once, each in a child that any instance can run, and takes the best offer. */
const TenderCode = Tender.toLayer(
  Effect.fnUntraced(function* (tender) {
    const ask = (supplier: number) => Effect.option(Quote.execute({ ...tender, supplier }))
    const offers = Array.getSomes(yield* Effect.forEach(Array.range(1, 50), ask, { concurrency: "unbounded" }))
    return { offers: offers.length, best: offers.toSorted((a, b) => a.cents - b.cents)[0] ?? null }
  }),
)

export const TenderLive = Layer.merge(TenderCode, QuoteLive)
