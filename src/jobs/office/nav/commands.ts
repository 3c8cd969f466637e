import type { CommandEntry } from "../../../cli.ts"

export const navCommands: ReadonlyArray<CommandEntry> = [
  {
    name: "companies",
    summary: "Import, list, switch and test client companies",
    load: async () => (await import("../companies/command.ts")).companies,
  },
  { name: "nav", summary: "Sync invoices from NAV by hand", load: async () => (await import("./sync-command.ts")).nav },
  {
    name: "invoices",
    summary: "List, show and export NAV invoices",
    load: async () => (await import("./invoices-command.ts")).invoices,
  },
  {
    name: "labels",
    summary: "Set the rules that label invoices",
    load: async () => (await import("./labels-command.ts")).labels,
  },
  {
    name: "demo",
    summary: "Run a busy back office against local simulators",
    load: async () => (await import("../demo/command.ts")).demo,
  },
]
