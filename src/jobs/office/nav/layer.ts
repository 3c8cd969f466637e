import { Effect, Layer } from "effect"
import { Hook, Rights, type Run, Source, StatusSection, Step, Switches } from "../../../index.ts"
import { listCompanies, navSourceName } from "../companies/companies.ts"
import type { CompanyNotReady } from "../companies/credentials.ts"
import { downloadInvoice } from "./download.ts"
import { navRate } from "./client/rate.ts"
import { dataType, NavInvoiceSync, navSwitch, syncType, windowType } from "./jobs.ts"
import { RelabelLive } from "./labels.ts"
import { makeFindPending } from "./pending.ts"
import { recoverOrphans } from "./recovery.ts"
import { storedEvent } from "./store-invoice.ts"
import { rereadLayer } from "./reread.ts"
import { isSynced, logChains, navStatus } from "./status.ts"
import { syncFromCursors, syncWindow } from "./sync.ts"

/** A company that was turned off while its job waited is no failure. */
const skip = (run: Run) => (error: CompanyNotReady) => run.skip({ ...error.localized, en: error.message })

const handlers = Layer.unwrap(
  Effect.map(Effect.all([navRate, makeFindPending]), ([rate, findPending]) => {
    // Enough syncs at once to keep the rate in use. More would only sit in worker slots, waiting for it.
    const syncsAtOnce = rate === undefined ? undefined : 4 * rate.limit
    const builtIn = { fallback: true } as const
    return Layer.mergeAll(
      syncType({ concurrency: syncsAtOnce }).toLayer(
        ({ window }, run) =>
          Effect.gen(function* () {
            yield* window ? syncWindow(run, window, { granted: false }) : syncFromCursors(run)
          }).pipe(Effect.catchTag("CompanyNotReady", skip(run))),
        builtIn,
      ),
      // An item's further requests compete with scheduled syncs, so few items run at once.
      windowType({ rate, concurrency: rate?.limit }).toLayer(
        (window, run) => syncWindow(run, window, { granted: true }).pipe(Effect.catchTag("CompanyNotReady", skip(run))),
        builtIn,
      ),
      dataType({ rate }).toLayer(
        ({ invoiceId }, run) =>
          downloadInvoice(run, invoiceId, findPending).pipe(Effect.catchTag("CompanyNotReady", skip(run))),
        builtIn,
      ),
    )
  }),
)

const chains = Source.make(
  navSourceName,
  NavInvoiceSync,
  Effect.gen(function* () {
    const companies = (yield* Switches.isOn(navSwitch)) ? yield* Rights.unlimited(listCompanies()) : []
    return companies.filter(isSynced).map(({ id, name, intervalMinutes }) => ({
      key: id,
      tenant: id,
      every: `${intervalMinutes} minutes`,
      firstWithin: "15 minutes" as const,
      payload: {},
      description: { en: `NAV invoices of ${name}`, hu: `${name} NAV-számlái` },
    }))
  }),
  { scope: "tenant" },
)

/** The invoice jobs, their source, orphan recovery and status. It needs `NavClient`, `NavSettings` and `Vault`. */
export const navJobs = Layer.mergeAll(
  Switches.declare(navSwitch, true),
  Hook.declare(storedEvent),
  handlers,
  RelabelLive,
  chains,
  rereadLayer,
  Step.make("NAV orphan recovery", { every: "pass" }, recoverOrphans),
  Step.make("NAV diagnostics", { every: "hour" }, logChains),
  StatusSection.make("nav", navStatus),
)
