import { officeCommands } from "../jobs/office/commands.ts"
import { pluginCommands } from "../jobs/plugins/commands.ts"
import { engineCommands } from "../programs/cli/commands.ts"
import type { CommandEntry } from "../programs/cli/kit/host.ts"

// These two run on the test kit, which is built on the engine, so they live here, above both.
const simulate: CommandEntry = {
  name: "simulate",
  summary: "Show what the schedules would do over a stretch of time, or in an outage",
  load: async () => (await import("./simulate/command.ts")).simulate,
}

const demo: CommandEntry = {
  name: "demo",
  summary: "Run a busy back office against local simulators",
  load: async () => (await import("./demo/command.ts")).demo,
}

const insertAfter = (list: ReadonlyArray<CommandEntry>, name: string, added: CommandEntry) =>
  list.flatMap((entry) => (entry.name === name ? [entry, added] : [entry]))

/** Every command, in the order that `--help` shows them. */
export const commands: ReadonlyArray<CommandEntry> = [
  ...insertAfter(engineCommands, "next", simulate),
  ...insertAfter(officeCommands, "labels", demo),
  ...pluginCommands,
]
