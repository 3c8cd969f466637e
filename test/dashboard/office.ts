import { join } from "node:path"
import { Effect, Exit, Layer, Redacted, Scope } from "effect"
import { FetchHttpClient } from "effect/http"
import { onTestFinished } from "vitest"
import { Migrations } from "../../src/index.ts"
import { NavClient, NavSettings, NavSimulator, officePack, Vault } from "../../src/jobs/office/index.ts"
import { documentsApi } from "../../src/jobs/office/documents/handlers.ts"
import { handOverApi } from "../../src/jobs/office/hand-over/handlers.ts"
import { handOverLayer } from "../../src/jobs/office/hand-over/prepared.ts"
import { migrations } from "../../src/jobs/office/migrations.ts"
import { navApis, navJobs } from "../../src/jobs/office/nav/index.ts"
import { pluginsPack } from "../../src/jobs/plugins/index.ts"
import { makeApp } from "./app.ts"
import { stage } from "./stage.ts"

export const reminders = join(import.meta.dirname, "../../examples/plugin-reminders")

/** A stage with the small host, the invoice sync against a NAV simulator, and plugins. */
export async function stageWithPacks() {
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const nav = await Effect.runPromise(Scope.provide(NavSimulator.start(), scope))
  const invoices = Layer.merge(navJobs, handOverLayer).pipe(
    Layer.provideMerge(NavClient.layer),
    Layer.provideMerge([
      NavSettings.layerOf({ baseUrl: nav.url, requestsPerSecond: "off" }),
      Vault.layerKey(Redacted.make("k".repeat(32))),
      FetchHttpClient.layer,
      Migrations.layer(migrations),
    ]),
  )
  const { layer, bouncing } = makeApp()
  const staged = await stage(Layer.mergeAll(layer, invoices, pluginsPack.layer), {
    packs: [{ ...officePack, api: [...navApis, documentsApi, handOverApi] }, pluginsPack],
  })
  await staged.run(nav.followClock)
  return { ...staged, nav, bouncing }
}
