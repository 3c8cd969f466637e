import { Effect, Equal, Option, Redacted } from "effect"
import { SqlClient } from "effect/sql"
import { Engine, Groups, Source } from "../../../index.ts"
import { Vault } from "../shared/vault.ts"
import type { Company, ImportReport } from "./api.ts"
import { companyColumns, navSourceName } from "./companies.ts"
import { type CompanyRow, readCompaniesFile } from "./companies-file.ts"
import { credentialsText } from "./credentials.ts"

type StoredCompany = Company & { readonly sealed: string | null }

const dayMs = 86_400_000

/** The stored ciphertext where the row changes nothing, so that an unchanged company is not written. */
const sealedCredentials = Effect.fnUntraced(function* (row: CompanyRow, stored: string | null) {
  if (row.user === undefined) return stored
  const vault = yield* Vault
  const given = credentialsText(row.user)
  const known = stored === null ? Option.none() : yield* Effect.option(vault.open(stored))
  return Option.exists(known, (text) => Redacted.value(text) === Redacted.value(given))
    ? stored
    : yield* vault.seal(given)
})

const save = Effect.fnUntraced(function* (row: CompanyRow, id: string, stored: StoredCompany | undefined, now: Date) {
  const sql = yield* SqlClient.SqlClient
  const next = {
    name: row.name,
    group: row.group === undefined ? (stored?.group ?? null) : row.group,
    active: row.active ?? stored?.active ?? true,
    digest: row.digest ?? stored?.digest ?? true,
    intervalMinutes: row.intervalMinutes ?? stored?.intervalMinutes ?? 15,
    syncFrom: row.syncFrom ?? stored?.syncFrom ?? new Date(now.getTime() - dayMs),
    sealed: yield* sealedCredentials(row, stored?.sealed ?? null),
  }
  if (stored !== undefined && Equal.equals({ ...stored, ...next }, stored)) return "unchanged"
  yield* sql`
    insert into office.company
      (id, name, tax_number, group_name, active, digest, interval_minutes, sync_from, nav_credentials, imported_at)
    values (${id}, ${next.name}, ${row.taxNumber}, ${next.group}, ${next.active}, ${next.digest},
      ${next.intervalMinutes}, ${next.syncFrom}, ${next.sealed}, ${now})
    on conflict (id) do update set
      name = excluded.name, group_name = excluded.group_name, active = excluded.active, digest = excluded.digest,
      interval_minutes = excluded.interval_minutes, sync_from = excluded.sync_from,
      nav_credentials = excluded.nav_credentials`
  if (stored?.group && stored.group !== next.group) yield* Groups.remove(stored.group, [id])
  if (next.group && stored?.group !== next.group) yield* Groups.add(next.group, [id])
  return stored === undefined ? "created" : "updated"
})

/** Adds and updates companies, matched by tax number, from the text of a CSV file. A bad row stops only itself. */
export const importCompanies = Effect.fnUntraced(function* (csv: string) {
  const sql = yield* SqlClient.SqlClient
  const file = yield* Effect.fromResult(readCompaniesFile(csv))
  const now = yield* Engine.now
  const counts = { created: 0, updated: 0, unchanged: 0 }
  const problems = [...file.problems]
  const warnings = [...file.warnings]

  yield* Effect.gen(function* () {
    // Two imports at once would each miss the other's new ids.
    yield* sql`lock table office.company in share row exclusive mode`
    const companies =
      yield* sql<StoredCompany>`select ${companyColumns(sql)}, nav_credentials as sealed from office.company`
    const byTaxNumber = new Map(companies.map((company) => [company.taxNumber, company]))
    const taxNumberById = new Map(companies.map((company) => [company.id, company.taxNumber]))
    for (const row of file.rows) {
      const { line, taxNumber } = row
      const stored = byTaxNumber.get(taxNumber)
      const id = row.id ?? stored?.id ?? taxNumber
      const owner = taxNumberById.get(id) ?? taxNumber
      if (stored !== undefined && stored.id !== id) {
        problems.push({
          line,
          message: `tax number ${taxNumber} already has the id "${stored.id}", which cannot change`,
        })
      } else if (owner !== taxNumber) {
        problems.push({ line, message: `the id "${id}" belongs to tax number ${owner}` })
      } else {
        counts[yield* save(row, id, stored, now)]++
        taxNumberById.set(id, taxNumber)
        if (row.user === undefined && !stored?.hasCredentials) {
          warnings.push({ line, message: "it has no NAV credentials, so its invoices are not synced" })
        }
      }
    }
    yield* Source.refresh(navSourceName)
  }).pipe(sql.withTransaction)

  const byLine = (a: { line: number }, b: { line: number }) => a.line - b.line
  const report: ImportReport = { ...counts, problems: problems.sort(byLine), warnings: warnings.sort(byLine) }
  return report
})
