import { Schema } from "effect"
import { Job, type JobPolicy } from "../../../index.ts"
import { navSwitch } from "../companies/companies.ts"

export { navSwitch }

export const attempts = { permanent: 1, transient: 3, other: 2 } as const

const errors = {
  NavAccessDenied: "permanent",
  NavRequestRefused: "permanent",
  NavUnavailable: "transient",
  NavUnexpectedReply: "other",
  VaultError: "permanent",
  InvalidJob: "permanent",
  SqlError: "other",
} as const

export const downloadErrors = {
  ...errors,
  InvoiceReportedTwice: "permanent",
  InvoiceUnreadable: "permanent",
  InvoiceNotAtNav: "other",
} as const

const common = { attempts, switch: navSwitch, dependency: "NAV" } as const

/** A span of NAV's insertion time. */
const Window = Schema.Struct({ from: Schema.Date, to: Schema.Date })

/** The limits that depend on the rate, which is a setting. A handler's type has them; enqueueing needs none. */
type Limits = Pick<JobPolicy, "rate" | "concurrency">

export const syncType = (limits?: Limits) =>
  Job.make("nav_invoice_sync", {
    title: { en: "Invoice sync", hu: "Számlaszinkron" },
    ...common,
    ...limits,
    payload: Schema.Struct({ window: Schema.optionalKey(Window) }),
    errors,
    expiry: "replace",
    // Ahead of other tenant work, so that a backlog cannot make it miss its quarter-hour.
    priority: 5,
    // Room for NAV to time out on several ever shorter windows.
    timeout: "20 minutes",
    notify: { failure: "oncePerCause" },
  })

export const windowType = (limits?: Limits) =>
  Job.make("nav_invoice_window", {
    title: { en: "Invoice sync of a period", hu: "Időszak számláinak lekérése" },
    ...common,
    ...limits,
    payload: Window,
    errors,
    timeout: "20 minutes",
    // The batch's summary speaks for all its items.
    notify: { found: false, failure: "never" },
  })

export const dataType = (limits?: Limits) =>
  Job.make("nav_invoice_data", {
    title: { en: "Invoice download", hu: "Számla letöltése" },
    ...common,
    ...limits,
    payload: Schema.Struct({ invoiceId: Schema.Int, number: Schema.optionalKey(Schema.String) }),
    errors: downloadErrors,
    expiry: "drop",
    timeout: "3 minutes",
    // The handler tells, once for each invoice: the engine would tell again at every recovery.
    notify: { found: false, failure: "never" },
  })

/** Stores its tenant's new invoice headers: from the cursor up to now, or in the `window` of a manual sync. */
export const NavInvoiceSync = syncType()

/** One item of a long manual sync. Unlike a scheduled sync, it waits its turn for the rate. */
export const NavInvoiceWindow = windowType()

/** Downloads one invoice. */
export const NavInvoiceData = dataType()

export const navTypeNames = [NavInvoiceSync.name, NavInvoiceWindow.name, NavInvoiceData.name]

/** The download of an invoice, which has at most one unfinished job. */
export const downloadOf = (invoice: { readonly id: number; readonly companyId: string; readonly number: string }) => ({
  payload: { invoiceId: invoice.id, number: invoice.number },
  tenant: invoice.companyId,
  key: String(invoice.id),
})
