import { Context, type Effect, Schema } from "effect"

export class CardDeclined extends Schema.TaggedError<CardDeclined>()("CardDeclined", { message: Schema.String }) {}

export class SupplierDown extends Schema.TaggedError<SupplierDown>()("SupplierDown", { message: Schema.String }) {}

/** The outside world. A call that a crash cuts off is made again, so each is safe to repeat for one order. */
export class Backend extends Context.Service<
  Backend,
  {
    readonly reserve: (orderId: string) => Effect.Effect<void>
    readonly release: (orderId: string) => Effect.Effect<void>
    /** Gives the payment's id. */
    readonly charge: (orderId: string, cents: number) => Effect.Effect<string, CardDeclined>
    readonly refund: (paymentId: string) => Effect.Effect<void>
    readonly mail: (to: string, text: string) => Effect.Effect<void>
    readonly priceAt: (supplier: number, sku: string) => Effect.Effect<number, SupplierDown>
  }
>()("shop/Backend") {}
