import { ConfigProvider, Effect, Exit, Layer, Scope } from "effect"
import { onTestFinished } from "vitest"
import { startSimulators } from "../../src/binary/demo/present.ts"
import type { Access } from "../../src/http.ts"
import { officeJobs, officePack, officeServices } from "../../src/jobs/office/index.ts"
import { stage } from "./stage.ts"

/** A stage with all of the office pack and nothing in it, and a simulator for each outside service. */
export async function stageWholeOffice(access: Access = {}) {
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const simulators = await Effect.runPromise(Scope.provide(startSimulators, scope))
  const { nav, m2m, mnb, mail } = simulators
  const settings = ConfigProvider.fromUnknown({
    NAV_BASE_URL: nav.url,
    NAV_REQUESTS_PER_SECOND: "off",
    NAV_M2M_BASE_URL: m2m.url,
    MNB_URL: mnb.url,
    CRONQUEUE_ENCRYPTION_KEY: "k".repeat(32),
  })
  const office = Layer.provideMerge(officeJobs, Layer.merge(officeServices, mail.layer))
  const staged = await stage(Layer.provide(office, ConfigProvider.layer(settings)), { packs: [officePack], access })
  await staged.run(Effect.andThen(nav.followClock, m2m.followClock))
  return { ...staged, ...simulators }
}
