import { ConfigProvider, Effect, Layer } from "effect"
import { M2mSimulator, MnbSimulator, NavSimulator, officePack } from "../../../../src/jobs/office/index.ts"
import { TestEngine } from "../../../../src/testing/index.ts"
import { anyDatabase } from "../../../support/databases.ts"
import { start } from "../nav/office.ts"

const startSimulators = Effect.all({
  nav: NavSimulator.start(),
  m2m: M2mSimulator.start(),
  mnb: MnbSimulator.start(),
})
type Simulators = Effect.Success<typeof startSimulators>

/** The whole pack, talking to the simulators. */
const officeWith = ({ nav, m2m, mnb }: Simulators) => {
  const settings = ConfigProvider.fromUnknown({
    CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
    CRONQUEUE_PUBLIC_URL: "https://iroda.test/",
    NAV_BASE_URL: nav.url,
    NAV_REQUESTS_PER_SECOND: "off",
    NAV_M2M_BASE_URL: m2m.url,
    MNB_URL: mnb.url,
  })
  return Layer.provide(officePack.layer, ConfigProvider.layer(settings))
}

const followClock = ({ nav, m2m }: Simulators) => Effect.andThen(nav.followClock, m2m.followClock)

/** Runs a test on the whole pack, a test engine and simulators that share one clock. */
export const withWholeOffice = <Step extends Effect.Effect<unknown, unknown, unknown>>(
  test: (simulators: Simulators) => Generator<Step, void, never>,
  database = anyDatabase,
) =>
  Effect.flatMap(startSimulators, (simulators) =>
    Effect.andThen(
      followClock(simulators),
      Effect.gen(() => test(simulators)),
    ).pipe(Effect.scoped, Effect.provide(TestEngine.layer(officeWith(simulators), { database, start }))),
  )
