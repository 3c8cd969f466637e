import { Array, Data, DateTime, Effect, Result } from "effect"
import { Batches, Engine, Rights, Switches } from "../../../index.ts"
import type { Company } from "../companies/views.ts"
import { dayOf, navZone, readMoment } from "../companies/cells.ts"
import { findCompany, listCompanies } from "../companies/companies.ts"
import type { Saying } from "../shared/words.ts"
import type { ManualSync, ManualSyncRequest } from "./api.ts"
import { NavInvoiceSync, NavInvoiceWindow, navSwitch } from "./jobs.ts"
import { longestWindowMs } from "./client/protocol.ts"

/** The manual sync was not started. */
export class ManualSyncRefused extends Data.TaggedError("ManualSyncRefused")<Saying> {}

/** The `command` that puts it right is for a terminal, and pages leave it out. */
const refuse = (en: string, hu: string, command = "") =>
  new ManualSyncRefused({ message: `${en} ${command}`.trim(), localized: { en, hu } })

const dateNames = { from: "Kezdő dátum", to: "Záró dátum" }

const shortWindowDays = 7

const daysLater = (at: Date, days: number) =>
  DateTime.toDateUtc(DateTime.add(DateTime.makeZonedUnsafe(at, { timeZone: navZone }), { days }))

const windowOf = Effect.fnUntraced(function* (request: ManualSyncRequest) {
  const read = (name: "from" | "to") =>
    Effect.fromResult(
      Result.mapError(readMoment(request[name].trim()), (fault) =>
        refuse(`The "${name}" date ${fault.en}.`, `${dateNames[name]}: ${fault.hu}.`),
      ),
    )
  const { at: from } = yield* read("from")
  const last = yield* read("to")
  const to = last.wholeDay ? new Date(daysLater(last.at, 1).getTime() - 1) : last.at
  const now = yield* Engine.now
  if (to <= from)
    return yield* refuse(
      'The "from" date must not be after the "to" date.',
      "A kezdő dátum nem lehet későbbi a záró dátumnál.",
    )
  if (from >= now)
    return yield* refuse(
      'The "from" date is in the future, where NAV has no invoices yet.',
      "A kezdő dátum a jövőben van, ott még nincs számla.",
    )
  return { from, to: to < now ? to : now, short: to <= daysLater(from, shortWindowDays) }
})

/** Syncs the invoices that NAV received in a window: at once for up to 7 days, and otherwise as a batch. */
export const startManualSync = Effect.fnUntraced(function* (request: ManualSyncRequest) {
  const { from, to, short } = yield* windowOf(request)
  const chosen = request.company === undefined ? undefined : yield* findCompany(request.company)
  const companies = (chosen ? [chosen] : yield* listCompanies({ group: request.group })).filter(
    (company) => company.active && company.hasCredentials,
  )
  if (companies.length === 0) {
    const subject = chosen ? `${chosen.name} is not an active company` : "There is no active company"
    return yield* refuse(
      `${subject} with NAV credentials.`,
      chosen
        ? `${chosen.name}: a cég inaktív, vagy nincs NAV technikai felhasználója.`
        : "Nincs olyan aktív cég, amelynek van NAV technikai felhasználója.",
      "See: cronqueue companies import --help",
    )
  }
  if (!(yield* Switches.isOn(navSwitch))) {
    return yield* refuse(
      "The NAV sync is switched off.",
      "A NAV-szinkron ki van kapcsolva. Adminisztrátor kapcsolhatja be.",
      `Turn it on with: cronqueue switch ${navSwitch} on`,
    )
  }

  const started = { companies: companies.length, from, to }
  if (short) {
    const key = `${from.toISOString()}..${to.toISOString()}`
    const jobs = yield* NavInvoiceSync.enqueueMany(
      companies.map(({ id }) => ({ payload: { window: { from, to } }, tenant: id, key, priority: 10 })),
    )
    return { ...started, jobIds: jobs.map(({ id }) => id), batchId: null } satisfies ManualSync
  }
  const windows = Array.makeBy(Math.ceil((to.getTime() - from.getTime()) / longestWindowMs), (index) => {
    const start = from.getTime() + index * longestWindowMs
    return { from: new Date(start), to: new Date(Math.min(start + longestWindowMs, to.getTime())) }
  })
  const createBatch = (members: typeof companies, owner?: Company) =>
    Batches.create({
      name: `NAV ${dayOf(from)} – ${dayOf(to)}${owner ? `, ${owner.name.slice(0, 100)}` : ""}`,
      tenant: owner?.id,
      items: members.flatMap(({ id }) => windows.map((window) => NavInvoiceWindow.request(window, { tenant: id }))),
    }).pipe(Effect.map(({ id }) => id))
  if (chosen !== undefined || (yield* Rights.allows(null))) {
    return { ...started, jobIds: [], batchId: yield* createBatch(companies, chosen) } satisfies ManualSync
  }
  const batchIds = yield* Effect.forEach(companies, (company) => createBatch([company], company))
  return { ...started, jobIds: [], batchId: null, batchIds } satisfies ManualSync
})
