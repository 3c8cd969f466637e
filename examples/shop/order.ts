import { Workflows } from "cronqueue/workflow"
import { Effect, Schema } from "effect"
import { Activity, DurableClock, DurableDeferred, Workflow } from "effect/workflow"
import { Backend, CardDeclined } from "./backend.ts"

export class NotShipped extends Schema.TaggedError<NotShipped>()("NotShipped", { message: Schema.String }) {}

const Parcel = Schema.Struct({ tracking: Schema.String })

export const Shipped = DurableDeferred.make("shipped", { success: Parcel })

export const Order = Workflow.make("Order", {
  payload: { orderId: Schema.String, email: Schema.String, cents: Schema.Int },
  success: Parcel,
  error: Schema.Union([CardDeclined, NotShipped]),
  idempotencyKey: ({ orderId }) => orderId,
}).annotate(Workflows.Signals, [Shipped])

const parcelOrNothing = DurableDeferred.raceAll({
  name: "shipping",
  success: Schema.NullOr(Parcel),
  error: Schema.Never,
  effects: [
    DurableDeferred.await(Shipped),
    Effect.as(DurableClock.sleep({ name: "deadline", duration: "3 days" }), null),
  ],
})

/** A saga: whichever step fails, those before it are undone in reverse order. */
export const OrderLive = Order.toLayer(
  Effect.fnUntraced(function* ({ orderId, email, cents }) {
    const backend = yield* Backend

    yield* Activity.make({ name: "reserve", execute: backend.reserve(orderId) }).pipe(
      Order.withCompensation(() => Activity.make({ name: "release", execute: backend.release(orderId) })),
    )
    yield* Activity.make({
      name: "charge",
      success: Schema.String,
      error: CardDeclined,
      execute: backend.charge(orderId, cents),
    }).pipe(Order.withCompensation((payment) => Activity.make({ name: "refund", execute: backend.refund(payment) })))

    const parcel = yield* parcelOrNothing
    if (parcel === null) return yield* new NotShipped({ message: `Order ${orderId} was not shipped in three days.` })

    yield* Activity.make({ name: "mail", execute: backend.mail(email, `On its way: ${parcel.tracking}`) })
    return parcel
  }),
)
