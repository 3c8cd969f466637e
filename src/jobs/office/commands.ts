import type { CommandEntry } from "../../cli.ts"
import { navCommands } from "./nav/commands.ts"

export const officeCommands: ReadonlyArray<CommandEntry> = [
  ...navCommands,
  {
    name: "tax",
    summary: "Tax accounts, missing returns and tax debt from NAV",
    load: async () => (await import("./tax/command.ts")).tax,
  },
  {
    name: "rates",
    summary: "MNB exchange rates and their averages",
    load: async () => (await import("./rates/command.ts")).rates,
  },
  {
    name: "mail",
    summary: "Mail accounts, mail tasks and the outbox",
    load: async () => (await import("./mail/command.ts")).mail,
  },
  {
    name: "documents",
    summary: "Store, search and read documents",
    load: async () => (await import("./documents/command.ts")).documents,
  },
]
