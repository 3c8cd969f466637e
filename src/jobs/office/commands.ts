import type { CommandEntry } from "../../cli.ts"

export const officeCommands: ReadonlyArray<CommandEntry> = [
  {
    name: "today",
    summary: "Show what needs a bookkeeper: debts, missing returns and failures",
    load: async () => (await import("./today/command.ts")).today,
  },
  {
    name: "companies",
    summary: "Import, list, switch and test client companies",
    load: async () => (await import("./companies/command.ts")).companies,
  },
  {
    name: "nav",
    summary: "Sync invoices from NAV by hand",
    load: async () => (await import("./nav/sync-command.ts")).nav,
  },
  {
    name: "invoices",
    summary: "List, show and export NAV invoices",
    load: async () => (await import("./invoices/command.ts")).invoices,
  },
  {
    name: "labels",
    summary: "Set the rules that label invoices",
    load: async () => (await import("./nav/labels-command.ts")).labels,
  },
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
    summary: "Store and search documents, and match them to invoices",
    load: async () => (await import("./documents/command.ts")).documents,
  },
  {
    name: "upload-links",
    summary: "Links through which clients hand papers in",
    load: async () => (await import("./upload-links/command.ts")).uploadLinks,
  },
]
