import { expect, it } from "@effect/vitest"
import { TestEngine } from "cronqueue/testing"
import { Workflows } from "cronqueue/workflow"
import { Effect, Layer } from "effect"
import { fakeBackend } from "./fake-backend.ts"
import { Order } from "./order.ts"
import { Shop } from "./shop.ts"
import { Tender } from "./tender.ts"

const { layer: backend, done } = fakeBackend()
const Test = TestEngine.layer(Layer.provide(Shop, backend), { instances: 2 })

const place = (orderId: string, cents = 4900) =>
  Order.execute({ orderId, email: "a@example.com", cents }, { discard: true })

/** Kills every instance in the middle of each of the next few calls to the backend. */
const crashes = (count: number) =>
  Effect.replicateEffect(Effect.andThen(TestEngine.advance("1500 millis"), TestEngine.crash()), count)

it.layer(Test, { excludeTestServices: true })("the shop", (it) => {
  it.effect("reserves, charges and mails an order once each, through crashes and a wait of two days", () =>
    Effect.gen(function* () {
      const id = yield* place("A")
      yield* crashes(2)
      yield* TestEngine.advance("2 days")
      yield* Workflows.signal(id, "shipped", { tracking: "T-1" })
      yield* crashes(1)

      expect(yield* Workflows.get(id)).toMatchObject({ state: "succeeded", result: { tracking: "T-1" } })
      expect(done.splice(0)).toEqual(["reserve A", "charge A", "mail a@example.com: On its way: T-1"])
    }),
  )

  it.effect("releases the stock when the card is declined", () =>
    Effect.gen(function* () {
      const id = yield* place("B", 200_000)
      yield* crashes(2)

      expect(yield* Workflows.get(id)).toMatchObject({ state: "failed", error: "The card's limit is too low." })
      expect(done.splice(0)).toEqual(["reserve B", "release B"])
    }),
  )

  it.effect("refunds and releases an order that is not shipped in three days, even if it crashes meanwhile", () =>
    Effect.gen(function* () {
      const id = yield* place("C")
      yield* TestEngine.advance("2 seconds")
      yield* TestEngine.advance("3 days")
      yield* crashes(2)

      expect((yield* Workflows.get(id)).error).toBe("Order C was not shipped in three days.")
      expect(done.splice(0)).toEqual(["reserve C", "charge C", "refund payment-C", "release C"])
    }),
  )

  it.effect("asks 50 suppliers once each through crashes, and takes the best of those that answer", () =>
    Effect.gen(function* () {
      const id = yield* Tender.execute({ tenderId: "T", sku: "bolt" }, { discard: true })
      yield* TestEngine.advance("500 millis")
      yield* TestEngine.crash()
      yield* crashes(2)
      yield* TestEngine.advance("1 hour")

      expect((yield* Workflows.get(id)).result).toEqual({ offers: 49, best: { supplier: 31, cents: 1000 } })
      expect([done.length, new Set(done.splice(0)).size]).toEqual([49, 49])
    }),
  )
})
