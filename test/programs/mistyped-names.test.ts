import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Engine, Hook, Job, type Registry } from "../../src/index.ts"
import { anyDatabase } from "../support/databases.ts"

const start = (app: Layer.Layer<never, never, Registry>) =>
  Layer.build(Engine.manual(app)).pipe(
    Effect.match({ onFailure: ({ message }) => message, onSuccess: () => "started" }),
    Effect.scoped,
  )

const countedBy = (limitKey: string, payload?: Schema.Codec<unknown, unknown>) =>
  Job.declare(Job.make("sync", { payload, limitKey, concurrency: { perKey: 1 } }))

it.live("a limitKey that no payload can have is refused at start, with the nearest field", () =>
  Effect.gen(function* () {
    const account = Schema.Struct({ account: Schema.String })
    expect(yield* start(countedBy("acount", account))).toMatch(/limitKey.*"acount".*Did you mean "account"/)
    expect(yield* start(countedBy("host", Schema.Union([account, Schema.Struct({ host: Schema.String })])))).toBe(
      "started",
    )
    expect(yield* start(countedBy("any", Schema.Record(Schema.String, Schema.String)))).toBe("started")
    expect(yield* start(countedBy("any"))).toBe("started")
  }).pipe(Effect.provide(anyDatabase)),
)

it.live("a hook on a slip for a known event is refused at start, and one on an event of the app's own is not", () =>
  Effect.gen(function* () {
    expect(yield* start(Hook.bind("notification.craeted", "tell"))).toContain('Did you mean "notification.created"')
    const onPaid = Hook.bind("order.payd", "tell")
    expect(yield* start(onPaid)).toBe("started")
    expect(yield* start(Layer.merge(onPaid, Hook.declare("order.paid")))).toContain('Did you mean "order.paid"')
    expect(yield* start(Layer.mergeAll(onPaid, Hook.declare("order.paid"), Hook.declare("order.payd")))).toBe("started")
  }).pipe(Effect.provide(anyDatabase)),
)
