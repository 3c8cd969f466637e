import { Pack } from "../../http.ts"
import { pluginsApi } from "./handlers.ts"
import { pluginsLayer } from "./layer.ts"
import { pluginMigrations } from "./store/tables.ts"

/** Runs Racona plugins' scheduled jobs. Give its `layer` to the engine, and the pack to the HTTP server. */
export const pluginsPack = Pack.make({
  name: "plugins",
  migrations: pluginMigrations,
  api: [pluginsApi],
  layer: pluginsLayer,
})
