import { Effect } from "effect"
import { Engine, Rights, Schedules, Switches } from "../../../index.ts"
import type { Failure } from "../shared/failure.ts"
import { officeSql } from "../shared/sql.ts"
import type { Words } from "../shared/words.ts"
import type { Company, CompanyState, SyncState } from "./views.ts"
import { chooseCompanies, companyColumns, type CompanyFilter, navSourceName, navSwitch } from "./companies.ts"

/** A company, with what a person wants to know of its sync: whether it works and, if not, why. */
export type CompanyHealth = Company & Pick<CompanyState, "state" | "cause" | "failure" | "syncedTo">

const causes = {
  inactive: { en: "The company is inactive, so nothing runs for it.", hu: "A cég inaktív, ezért semmi sem fut hozzá." },
  noCredentials: {
    en: "It has no NAV technical user. Edit the company to give it one.",
    hu: "Nincs NAV technikai felhasználója. A cég szerkesztésénél adhatja meg.",
  },
  off: {
    en: "Its scheduled sync is off. Turn it on, or sync by hand.",
    hu: "Az ütemezett szinkronja ki van kapcsolva. Kapcsolja be, vagy indítson kézi szinkront.",
  },
  masterOff: {
    en: "The master switch is off, so nothing runs. An administrator can turn it on.",
    hu: "A főkapcsoló ki van kapcsolva, ezért semmi sem fut. Adminisztrátor kapcsolhatja be.",
  },
  maintenance: {
    en: "Maintenance is on, so nothing runs. An administrator can end it.",
    hu: "Karbantartás van, ezért semmi sem fut. Adminisztrátor fejezheti be.",
  },
  switchedOff: {
    en: "The NAV sync is switched off for every company. An administrator can turn it on.",
    hu: "A NAV-szinkron minden cégnél ki van kapcsolva. Adminisztrátor kapcsolhatja be.",
  },
  allPaused: {
    en: "The NAV sync is paused for every company. An administrator can resume it.",
    hu: "A NAV-szinkron minden cégnél szünetel. Adminisztrátor indíthatja újra.",
  },
  companyPaused: { en: "All work for the company is paused.", hu: "A cég minden feladata szünetel." },
  schedulePaused: { en: "The schedule of its sync is paused.", hu: "A szinkronjának ütemezése szünetel." },
  navDown: {
    en: "NAV is not answering. Nothing is lost: invoices arrive when it is back.",
    hu: "A NAV nem válaszol. Semmi nem vész el: a számlák megérkeznek, amint újra működik.",
  },
  notServed: {
    en: "No server is running the syncs. An administrator should check that it, or its cron job, is running.",
    hu: "Egyik szerver sem futtatja a szinkronokat. Az üzemeltető ellenőrizze, hogy fut-e a szerver vagy az időzítője.",
  },
  queued: {
    en: "Its sync is waiting for its turn at NAV. If this goes on, give quiet companies a longer interval.",
    hu: "A szinkronja sorban áll a NAV-nál. Ha ez tartós, ritkítsa a kis forgalmú cégek szinkronját.",
  },
} satisfies Record<string, Words>

/** Of a failure that an earlier release stored, in English alone. */
const untranslated = "A legutóbbi szinkron nem sikerült. A hozzáférés ellenőrzése megmutatja az okát."

/** One slow or retried run is routine. Three intervals without a success is not. */
const intervalsOfPatience = 3

interface Row extends Company {
  readonly stored: Omit<Failure, "at"> | null
  readonly failedAt: Date
  readonly readyAt: Date
  readonly syncedTo: Date | null
}

const failureOf = ({ syncError, stored, failedAt: at }: Row): Failure | null => {
  if (syncError === null) return null
  if (stored?.text.en === syncError) return { ...stored, at }
  const tag = syncError.includes("refused the company's credentials") ? "NavAccessDenied" : "Unknown"
  return { tag, text: { en: syncError, hu: untranslated }, jobId: null, at }
}

/** Gives, for a company, the switch or the pause that holds its sync. */
const readStops = Effect.gen(function* () {
  const isOn = new Map((yield* Switches.list).map(({ name, on }) => [name, on]))
  const pauses = new Set((yield* Switches.pauses).map(({ kind, name }) => `${kind} ${name}`))
  const schedules = new Set((yield* Schedules.list({ source: navSourceName, state: "paused" })).map(({ key }) => key))
  return (company: string): Words | undefined => {
    if (isOn.get("master") === false) return causes.masterOff
    if (isOn.get("maintenance") === true) return causes.maintenance
    if (isOn.get(navSwitch) === false) return causes.switchedOff
    if (pauses.has("type nav_invoice_sync")) return causes.allPaused
    if (pauses.has(`tenant ${company}`)) return causes.companyPaused
    return schedules.has(company) ? causes.schedulePaused : undefined
  }
})

/** Why a sync that has not failed is late. In an outage most jobs wait untried, so another company's failure tells. */
const readDelay = Effect.gen(function* () {
  const sql = yield* officeSql
  if (!(yield* Engine.isServed)) return causes.notServed
  const outage = yield* sql`
    select from office.company
    where sync_error is not null and sync_failure ->> 'tag' = 'NavUnavailable'
      and sync_failed_at > cronqueue.now() - interval '1 hour' limit 1`
  return outage.length > 0 ? causes.navDown : causes.queued
})

/** The companies that match, by name, or the one with this `id`. */
export const companyHealth = Effect.fnUntraced(function* (filter: CompanyFilter & { readonly id?: string } = {}) {
  const sql = yield* officeSql
  const rows = yield* sql<Row>`
    select ${companyColumns(sql)}, sync_failure as stored, coalesce(sync_failed_at, imported_at) as "failedAt",
      greatest(imported_at, ready_at) as "readyAt", synced_to as "syncedTo"
    from office.company c left join (
      select company_id, min(synced_to) as synced_to from office.nav_cursor group by company_id having count(*) = 2
    ) cursors on company_id = c.id
    where ${yield* Rights.filter("c.id")} and ${filter.id === undefined ? sql`true` : sql`id = ${filter.id}`}`
  const [now, stopOf, delay] = [yield* Engine.now, yield* readStops, yield* readDelay]

  const judge = (row: Row, failure: Failure | null): readonly [SyncState, Words | null] => {
    if (!row.active) return ["inactive", causes.inactive]
    if (!row.hasCredentials) return ["noCredentials", causes.noCredentials]
    if (!row.digest) return ["off", causes.off]
    if (failure?.tag === "NavAccessDenied") return ["refused", failure.text]
    const stop = stopOf(row.id)
    if (stop !== undefined) return ["stopped", stop]
    if (failure !== null) return ["failing", failure.text]
    const isRecent = (at: Date | null) =>
      at !== null && now.getTime() - at.getTime() <= intervalsOfPatience * row.intervalMinutes * 60_000
    if (isRecent(row.syncedTo)) return ["current", null]
    return isRecent(row.readyAt) ? ["waiting", null] : ["behind", delay]
  }
  return chooseCompanies(rows, filter).map((row): CompanyHealth => {
    const { stored: _stored, failedAt: _failedAt, readyAt: _readyAt, ...company } = row
    const failure = failureOf(row)
    const [state, cause] = judge(row, failure)
    return { ...company, state, cause, failure }
  })
})
