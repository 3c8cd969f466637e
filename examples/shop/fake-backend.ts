import { Effect, Layer } from "effect"
import { Backend, CardDeclined, SupplierDown } from "./backend.ts"

/** Each call takes a second, and is then written in `done`. A charge over 100,000 cents and supplier 13 always fail. */
export const fakeBackend = () => {
  const done: Array<string> = []
  const perform = (what: string) =>
    Effect.delay(
      Effect.sync(() => void done.push(what)),
      "1 second",
    )
  const layer = Layer.succeed(Backend, {
    reserve: (orderId) => perform(`reserve ${orderId}`),
    release: (orderId) => perform(`release ${orderId}`),
    charge: (orderId, cents) =>
      cents > 100_000
        ? Effect.fail(new CardDeclined({ message: "The card's limit is too low." }))
        : Effect.as(perform(`charge ${orderId}`), `payment-${orderId}`),
    refund: (paymentId) => perform(`refund ${paymentId}`),
    mail: (to, text) => perform(`mail ${to}: ${text}`),
    priceAt: (supplier) =>
      supplier === 13
        ? Effect.fail(new SupplierDown({ message: "Supplier 13 does not answer." }))
        : Effect.as(perform(`price at ${supplier}`), 1000 + Math.abs(supplier - 31)),
  })
  return { layer, done }
}
