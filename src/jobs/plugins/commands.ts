import type { CommandEntry } from "../../cli.ts"

export const pluginCommands: ReadonlyArray<CommandEntry> = [
  {
    name: "plugins",
    summary: "Install, run and develop Racona plugins",
    load: async () => (await import("./command.ts")).plugins,
  },
]
