import { randomUUID } from "node:crypto"
import { Clock, ConfigProvider, Effect, Layer, References } from "effect"
import { Command } from "effect/cli"
import { Host, numberFlag, optional, print, textFlag } from "../../cli.ts"
import { Database } from "../../index.ts"
import { officeJobs, officeServices } from "../../jobs/office/pack.ts"
import { pluginsPack } from "../../jobs/plugins/index.ts"
import { AdmitsLocalScripts } from "../../programs/http/endpoint/admit.ts"
import { someInvoice } from "./cast.ts"
import { makeHistory } from "./history.ts"
import { monthClose } from "./month-close.ts"
import { givePassword, people } from "./people.ts"
import { getBusy, startSimulators } from "./present.ts"

export const demo = Command.make(
  "demo",
  {
    host: optional(textFlag("host", "The address to listen on; default 127.0.0.1")),
    port: optional(numberFlag("port", "The port, or 0 for any free one; default 4280", 0, 65_535)),
    history: optional(numberFlag("history", "Minutes of past work to make up first; default 60", 15, 1440)),
  },
  Effect.fnUntraced(function* ({ history = 60, ...flags }) {
    const simulators = yield* startSimulators
    const { nav, m2m, mnb } = simulators
    const env = {
      NAV_BASE_URL: nav.url,
      NAV_M2M_BASE_URL: m2m.url,
      MNB_URL: mnb.url,
      CRONQUEUE_ENCRYPTION_KEY: randomUUID(),
    }
    // In place of the real environment, so that no setting can point the demo at a real service.
    const settings = ConfigProvider.layer(ConfigProvider.fromEnv({ env }))
    const database = Layer.succeedContext(yield* Layer.build(Database.embedded()))
    const now = yield* Clock.currentTimeMillis

    yield* Effect.logInfo(`Living through the last ${history} minutes of a back office. This takes a moment`)
    yield* makeHistory(nav, env.CRONQUEUE_ENCRYPTION_KEY, { start: now - history * 60_000, now }).pipe(
      Effect.provide(database),
      Effect.provideService(References.MinimumLogLevel, "Fatal"),
    )

    const office = Layer.provideMerge(officeJobs, Layer.merge(officeServices, simulators.mail.layer))
    const { url, context } = yield* Host.use(({ serve }) =>
      serve({
        ...flags,
        database,
        app: Layer.provide(Layer.mergeAll(office, pluginsPack.layer, monthClose), settings),
      }),
    ).pipe(Effect.provideService(AdmitsLocalScripts, true))
    yield* getBusy(simulators, now).pipe(
      Effect.provide(Layer.provideMerge(officeServices, settings)),
      Effect.provideContext(context),
    )
    const password = yield* Effect.provideContext(givePassword, context)
    yield* print({ url, users: people.map(({ name, rights: { role } }) => ({ name, role, password })) }, () => [
      `The demo's dashboard is at ${url}`,
      `Sign in with the password ${password} as one of these:`,
      ...people.map(({ name, about }) => `  ${name.padEnd(12)}${about}`),
      "Nothing real is contacted, and nothing is kept. Stop it with Ctrl-C.",
    ])
    return yield* someInvoice.pipe(Effect.map(nav.report), Effect.delay("4 seconds"), Effect.forever)
  }),
).pipe(Command.withDescription("Run a busy back office against local simulators, in a throwaway database"))
