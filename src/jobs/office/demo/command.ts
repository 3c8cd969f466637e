import { randomUUID } from "node:crypto"
import { Clock, ConfigProvider, Effect, Layer, References } from "effect"
import { Command } from "effect/cli"
import { Host, numberFlag, optional, print, textFlag } from "../../../cli.ts"
import { Database } from "../../../index.ts"
import { dayOf } from "../companies/cells.ts"
import { startManualSync } from "../nav/manual-sync.ts"
import { office } from "../pack.ts"
import { M2mSimulator } from "../simulators/m2m.ts"
import { MnbSimulator } from "../simulators/mnb.ts"
import { NavSimulator } from "../simulators/nav.ts"
import { reportBetween, someInvoice } from "./cast.ts"
import { dayMs, makeHistory } from "./history.ts"

export const demo = Command.make(
  "demo",
  {
    host: optional(textFlag("host", "The address to listen on; default 127.0.0.1")),
    port: optional(numberFlag("port", "The port, or 0 for any free one; default 4280", 0, 65_535)),
  },
  Effect.fnUntraced(function* (flags) {
    const simulators = yield* Effect.all({
      nav: NavSimulator.start(),
      m2m: M2mSimulator.start(),
      mnb: MnbSimulator.start(),
    })
    const { nav, m2m, mnb } = simulators
    // In place of the real environment, so that no setting can point the demo at a real service.
    const env = {
      NAV_BASE_URL: nav.url,
      NAV_M2M_BASE_URL: m2m.url,
      MNB_URL: mnb.url,
      NAV_REQUESTS_PER_SECOND: "2",
      CRONQUEUE_ENCRYPTION_KEY: randomUUID(),
    }
    const app = Layer.provide(office.layer, ConfigProvider.layer(ConfigProvider.fromEnv({ env })))
    const database = Layer.succeedContext(yield* Layer.build(Database.embedded()))
    const now = yield* Clock.currentTimeMillis

    yield* Effect.logInfo("Living through the last four hours of a back office. This takes a few seconds")
    yield* makeHistory(simulators, app, database, now).pipe(
      Effect.provide(database),
      Effect.provideService(References.MinimumLogLevel, "Fatal"),
    )

    nav.misbehave(() => ({ delayMs: 400 }))
    const { url, context } = yield* Host.use(({ serve }) => serve({ ...flags, database, app }))
    yield* reportBetween(nav, 600, now - 180 * dayMs, now - 15 * dayMs)
    const daysAgo = (days: number) => dayOf(new Date(now - days * dayMs))
    yield* Effect.provideContext(startManualSync({ from: daysAgo(180), to: daysAgo(15) }), context)
    yield* print({ url }, () => [
      `The demo's dashboard is at ${url}`,
      "Nothing real is contacted, and nothing is kept. Stop it with Ctrl-C.",
    ])
    return yield* someInvoice.pipe(Effect.map(nav.report), Effect.delay("4 seconds"), Effect.forever)
  }),
).pipe(Command.withDescription("Run a busy back office against local simulators, in a throwaway database"))
