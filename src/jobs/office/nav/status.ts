import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Jobs, Switches } from "../../../index.ts"
import type { Company } from "../companies/views.ts"
import { type CompanyHealth, companyHealth } from "../companies/health.ts"
import { chainsByCompany } from "../companies/state.ts"
import { navSwitch, navTypeNames } from "./jobs.ts"
import { directions } from "./client/protocol.ts"
import { NavSettings } from "./client/settings.ts"

/** Whether the source gives this company a chain. */
export const isSynced = (company: Company) => company.active && company.digest && company.hasCredentials

/** A pass claims for 45 s of each minute, so it can use no more of the rate than this. */
const shareOfPasses = 0.75

const rounded = (rate: number) => Number(rate.toPrecision(3))

const capacityWarnings = (needed: number, allowed: number | "off") => {
  if (allowed === "off" || needed <= allowed * shareOfPasses) return []
  const en = `The companies' intervals need ${rounded(needed)} NAV requests a second, and NAV_REQUESTS_PER_SECOND allows ${allowed}`
  const hu = `A cégek gyakoriságához másodpercenként ${rounded(needed)} NAV-kérés kell, a NAV_REQUESTS_PER_SECOND értéke pedig ${allowed}`
  return [
    needed >= allowed
      ? {
          en: `${en}: syncs will be late and downloads will wait. Lengthen some intervals.`,
          hu: `${hu}: a szinkronok késnek, a letöltések várnak. Ritkítsa néhány cég szinkronját.`,
        }
      : {
          en: `${en}: that is enough under serve, but not with tick alone.`,
          hu: `${hu}: ez a serve parancshoz elég, de csak tick mellett nem.`,
        },
  ]
}

const readState = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const { requestsPerSecond } = yield* NavSettings
  const chains = yield* chainsByCompany
  const health = yield* companyHealth()
  const companies = health.map(
    ({ state: _state, cause: _cause, failure: _failure, syncedTo: _syncedTo, ...company }) => {
      const chain = chains.get(company.id)
      return { ...company, seeded: chain !== undefined, nextSyncAt: chain?.state === "active" ? chain.nextAt : null }
    },
  )
  const [downloads = { waiting: 0, failed: 0 }] = yield* sql<{ waiting: number; failed: number }>`
    select (count(*) - count(download_error))::integer as waiting, count(download_error)::integer as failed
    from office.invoice where downloaded_at is null`
  const synced = companies.filter(isSynced)
  const on = yield* Switches.isOn(navSwitch)
  const failing = health.filter(({ state }) => state === "refused" || state === "failing")
  const requestsNeeded = synced.reduce(
    (sum, { intervalMinutes }) => sum + directions.length / (intervalMinutes * 60),
    0,
  )
  const overview =
    `${navSwitch} is ${on ? "on" : "off"}; ${synced.length} of ${companies.length} companies to sync, ` +
    `${synced.filter(({ seeded }) => seeded).length} seeded, ${failing.length} failing; ` +
    `${downloads.waiting} downloads waiting, ${downloads.failed} failed`
  return { on, companies, failing, downloads, requestsNeeded, requestsPerSecond, overview }
})

/** The hourly line on the state of the chains. */
export const logChains = Effect.gen(function* () {
  const { companies, overview, requestsNeeded, requestsPerSecond } = yield* readState
  if (companies.length === 0) return
  yield* Effect.logInfo(`NAV: ${overview}.`)
  yield* Effect.forEach(capacityWarnings(requestsNeeded, requestsPerSecond), ({ en }) => Effect.logWarning(en))
})

const recentJobs = 30
const failuresListed = 10

const syncFailure = ({ id, name, cause }: CompanyHealth) => ({
  en: `${name} (${id}): ${cause?.en}`,
  hu: `${name}: ${cause?.hu}`,
})

const moreFailures = (count: number) => ({
  en: `The sync of ${count} more companies is failing.`,
  hu: `További ${count} cég szinkronja is hibás.`,
})

const failedDownloads = (count: number) => ({
  en: `Invoices that could not be downloaded: ${count}. List them with \`cronqueue invoices list --missing\`.`,
  hu: `${count} számlát nem sikerült letölteni. Listázás: \`cronqueue invoices list --missing\``,
})

/** The status page's section on NAV. */
export const navStatus = Effect.gen(function* () {
  const { overview, failing, ...state } = yield* readState
  const title = { en: "NAV invoices", hu: "NAV-számlák" }
  if (state.companies.length === 0)
    return { title, lines: ["No companies. Add them with: cronqueue companies import FILE"] }
  const pages = yield* Effect.forEach(navTypeNames, (type) => Jobs.list({ type, limit: recentJobs }))
  const jobs = pages
    .flatMap((page) => page.items)
    .sort((a, b) => b.id - a.id)
    .slice(0, recentJobs)
    .map(({ id, type, tenant, state, runAt, error }) => ({
      id,
      type,
      tenant,
      state,
      runAt: runAt.toISOString(),
      error,
    }))
  const companies = state.companies.map((company) => ({
    ...company,
    syncFrom: company.syncFrom.toISOString(),
    nextSyncAt: company.nextSyncAt?.toISOString() ?? null,
  }))
  const companyLine = (company: (typeof companies)[number]) =>
    [
      `${company.id} ${company.name}: ${company.active ? "active" : "inactive"}`,
      company.hasCredentials ? "has credentials" : "no credentials",
      `digest ${company.digest ? "on" : "off"}`,
      `every ${company.intervalMinutes} min`,
      company.seeded ? `seeded, next ${company.nextSyncAt ?? "when resumed"}` : "not seeded",
    ].join(", ")
  return {
    title,
    lines: [
      overview,
      `Requests a second: ${rounded(state.requestsNeeded)} needed for the digests, limit ${state.requestsPerSecond}`,
      ...companies.map(companyLine),
      jobs.length > 0 ? `The last ${jobs.length} NAV jobs:` : "No NAV job has run yet.",
      ...jobs.map(
        (job) => `  ${job.id} ${job.runAt} ${job.type} ${job.tenant} ${job.state}${job.error ? `: ${job.error}` : ""}`,
      ),
    ],
    warnings: [
      ...capacityWarnings(state.requestsNeeded, state.requestsPerSecond),
      ...failing.slice(0, failuresListed).map(syncFailure),
      ...(failing.length > failuresListed ? [moreFailures(failing.length - failuresListed)] : []),
      ...(state.downloads.failed > 0 ? [failedDownloads(state.downloads.failed)] : []),
    ],
    data: { ...state, companies, jobs },
  }
})
