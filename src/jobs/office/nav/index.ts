import { Layer } from "effect"
import { companiesApi } from "../companies/handlers.ts"
import { companyTables } from "../companies/tables.ts"
import { NavClient } from "./client.ts"
import { invoicesApi, labelsApi, navApi } from "./handlers.ts"
import { NavSettings } from "./settings.ts"
import { navTables } from "./tables.ts"

export { navJobs } from "./layer.ts"

/** The first of the office's migrations: other tables refer to the companies. */
export const navMigrations = [
  { name: "companies", sql: companyTables },
  { name: "invoices", sql: navTables },
]

export const navApis = [companiesApi, invoicesApi, labelsApi, navApi] as const

/** The real client, set up by the `NAV_*` variables. It needs an `HttpClient`. */
export const navServices = Layer.provideMerge(NavClient.layer, NavSettings.layer)
