import { Layer } from "effect"
import { companiesApi } from "../companies/handlers.ts"
import { invoicesApi } from "../invoices/handlers.ts"
import { NavClient } from "./client/client.ts"
import { labelsApi, navApi } from "./handlers.ts"
import { NavSettings } from "./client/settings.ts"

export { navJobs } from "./layer.ts"

export const navApis = [companiesApi, invoicesApi, labelsApi, navApi] as const

/** The real client, set up by the `NAV_*` variables. */
export const navServices = Layer.provideMerge(NavClient.layer, NavSettings.layer)
