import { Effect, Layer } from "effect"
import { existsSync } from "node:fs"
import * as Migrations from "../../../services/database/migrations.ts"
import type { App } from "../kit/host.ts"
import type { Binary } from "./binary.ts"

/** The files that `--config` and `--app` name. */
export interface AppPaths {
  readonly config: string | undefined
  readonly app: string | undefined
}

const defaultConfigs = ["cronqueue.yaml", "cronqueue.yml"]

export const configPath = ({ config }: AppPaths) => config ?? defaultConfigs.find((path) => existsSync(path))

/** The layers that a binary runs, each loaded once and only when it is asked for. */
export const makeApps = Effect.fnUntraced(function* (binary: Binary, paths: AppPaths) {
  const packs = yield* Effect.cached(Effect.promise(() => Promise.all(binary.packs.map((load) => load()))))

  const configured = yield* Effect.cached(
    Effect.gen(function* () {
      const config = configPath(paths)
      const fromFile: App = config === undefined ? Layer.empty : yield* binary.loadConfig(config)
      if (paths.app === undefined) return fromFile
      const { loadUserApp } = yield* Effect.promise(() => import("./user-app.ts"))
      return Layer.merge(fromFile, yield* loadUserApp(paths.app, binary.sharedModules))
    }),
  )

  /** Every pack's endpoints are served whatever the app, so their tables have to be there. */
  const withTables = (app: App) =>
    Effect.map(packs, (all) =>
      all.reduce<App>((above, pack) => Layer.provide(above, Migrations.layer(pack.migrations)), app),
    )

  const whole = Effect.gen(function* () {
    const app = yield* configured
    const layers = (yield* packs).map((pack) => pack.layer)
    return yield* withTables(Layer.provideMerge(app, Layer.mergeAll(Layer.empty, ...layers)))
  })

  return { packs, configured, withTables, whole }
})
