import type { Effect, Layer } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"
import type { MigrationSet } from "../services/database/migrations.ts"
import type { ApiModule, NeedsOf } from "./http/endpoint/implement.ts"

/** A feature that plugs into the engine, with its own tables and endpoints. */
export interface Pack<Provides = never, E = never, Needs = never, ApiNeeds = never> {
  readonly name: string
  /** Its tables, with a migration table of their own. */
  readonly migrations: MigrationSet
  /** Its endpoints. Their handlers may use what `layer` provides. */
  readonly api: ReadonlyArray<ApiModule<ApiNeeds>>
  /** Whether anyone has set it up. Until then the dashboard keeps its pages out of the menu. Default: always. */
  readonly isSetUp?: Effect.Effect<boolean, unknown, SqlClient> | undefined
  /** Registers its handlers, sources, steps and status sections. Give it to `Engine.layer`. */
  readonly layer: Layer.Layer<Provides, E, Needs>
}

/** A feature that plugs into the engine. */
export const Pack = {
  /** Makes a pack, and infers what it provides and needs. */
  make: <Provides, E, Needs, Module extends ApiModule<unknown>>(
    pack: Omit<Pack<Provides, E, Needs, never>, "api"> & { readonly api: ReadonlyArray<Module> },
  ) => pack as Pack<Provides, E, Needs, NeedsOf<Module>>,
}
