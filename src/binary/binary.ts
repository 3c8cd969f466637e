import manifest from "../../package.json" with { type: "json" }
import { Effect } from "effect"
import type { Binary } from "../programs/cli/host/binary.ts"
import { commands } from "./commands.ts"

/** The `cronqueue` command: the engine and the packs, brought together. */
export const binary: Binary = {
  version: manifest.version,
  commands,
  packs: [
    async () => (await import("../jobs/office/pack.ts")).officePack,
    async () => (await import("../jobs/plugins/pack.ts")).pluginsPack,
  ],
  loadConfig: (path) =>
    Effect.flatMap(
      Effect.promise(() => import("../jobs/external/index.ts")),
      ({ loadConfig }) => loadConfig(path),
    ),
  sharedModules: {
    cronqueue: () => import("../index.ts"),
    "cronqueue/http": () => import("../http.ts"),
    "cronqueue/workflow": () => import("../workflow.ts"),
    "cronqueue/office": () => import("../jobs/office/index.ts"),
    "cronqueue/plugins": () => import("../jobs/plugins/index.ts"),
  },
}
