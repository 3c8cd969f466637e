import type { Effect, Layer } from "effect"
import type { MigrationSet } from "../../../services/database/migrations.ts"
import type { ApiModule } from "../../http/endpoint/implement.ts"
import type { App, CommandEntry } from "../kit/host.ts"

/** What the binary uses of a pack. What the pack's endpoints need, its own layer provides. */
export interface LoadedPack {
  readonly name: string
  readonly migrations: MigrationSet
  readonly api: ReadonlyArray<ApiModule<unknown>>
  readonly layer: Layer.Layer<never, unknown, Layer.Services<App>>
}

/** What a binary is composed of. All but the list of commands is loaded on first use. */
export interface Binary {
  readonly version: string
  readonly commands: ReadonlyArray<CommandEntry>
  readonly packs: ReadonlyArray<() => Promise<LoadedPack>>
  /** Turns the config file at this path into a Layer. */
  readonly loadConfig: (path: string) => Effect.Effect<App, unknown>
  /** This package's entry points, by the names that `--app` imports them under. */
  readonly sharedModules: Readonly<Record<string, () => Promise<object>>>
}
