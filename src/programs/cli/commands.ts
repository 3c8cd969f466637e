import type { CommandEntry } from "./kit/host.ts"

/** The engine's own commands, in the order that `--help` shows them. */
export const engineCommands: ReadonlyArray<CommandEntry> = [
  // schedules, next, simulate
]
