import { Effect, Redacted } from "effect"
import { SqlClient } from "effect/sql"
import { Engine, Groups, Rights, Source } from "../../../index.ts"
import { fold } from "../shared/names.ts"
import { Vault } from "../shared/vault.ts"
import type { Words } from "../shared/words.ts"
import { ChangedField, type Company, type CompanyChange, type ImportReport } from "./views.ts"
import { companyColumns, navSourceName } from "./companies.ts"
import { type CompaniesFile, noteOn, readCompaniesFile } from "./companies-file.ts"
import type { CompanyRow } from "./company-row.ts"
import { credentialsText, incompleteCredentials, storedText } from "./credentials.ts"
import { clearFailure } from "./evidence.ts"
import { objectionTo } from "./rights.ts"
import { passesCheckDigit } from "./tax-number.ts"

/** What an import can set. `credentials` are sealed. */
type Settings = Omit<Company, "hasCredentials" | "syncError"> & { readonly credentials: string | null }

/** What a row would make of a company. */
interface Proposal {
  readonly row: CompanyRow
  readonly stored: Settings | undefined
  readonly next: Settings
}

interface ImportOptions {
  /** Reports what would change, and changes nothing. */
  readonly preview?: boolean | undefined
}

const dayMs = 86_400_000

/** The stored ciphertext where the row changes nothing, so that an unchanged company is not written. */
const sealedCredentials = Effect.fnUntraced(function* ({ user }: CompanyRow, sealed: string | null) {
  if (user === undefined) return sealed
  const known = yield* storedText(sealed)
  const given = credentialsText(user, known)
  if (given === undefined) return null
  return known && Redacted.value(known) === Redacted.value(given)
    ? sealed
    : yield* Vault.use((vault) => vault.seal(given))
})

const propose = Effect.fnUntraced(function* (row: CompanyRow, stored: Settings | undefined, now: Date) {
  const next: Settings = {
    id: row.id ?? stored?.id ?? row.taxNumber,
    name: row.name,
    taxNumber: row.taxNumber,
    group: row.group === undefined ? (stored?.group ?? null) : row.group,
    active: row.active ?? stored?.active ?? true,
    digest: row.digest ?? stored?.digest ?? true,
    intervalMinutes: row.intervalMinutes ?? stored?.intervalMinutes ?? 15,
    syncFrom: row.syncFrom ?? stored?.syncFrom ?? new Date(now.getTime() - dayMs),
    credentials: yield* sealedCredentials(row, stored?.credentials ?? null),
  }
  return { row, stored, next } satisfies Proposal
})

const faultOf = Effect.fnUntraced(function* ({ row, stored, next }: Proposal, ownerOfId: string | undefined) {
  const objection = yield* objectionTo({
    ...next,
    takenBy: stored?.id ?? (ownerOfId === undefined ? undefined : next.id),
    givesCredentials: row.user !== undefined,
    group: { from: stored?.group ?? null, to: next.group },
  })
  if (objection !== undefined) return objection
  if (stored !== undefined && stored.id !== next.id) {
    return {
      en: `tax number ${row.taxNumber} already has the id "${stored.id}", which cannot change`,
      hu: `ennek az adószámnak (${row.taxNumber}) már van azonosítója („${stored.id}”), és az nem változhat`,
    }
  }
  if (ownerOfId !== undefined && ownerOfId !== row.taxNumber) {
    return {
      en: `the id "${next.id}" belongs to tax number ${ownerOfId}`,
      hu: `ez az azonosító („${next.id}”) másik adószámé: ${ownerOfId}`,
    }
  }
  return row.user !== undefined && next.credentials === null ? incompleteCredentials : undefined
})

const warningsOf = ({ next }: Proposal): ReadonlyArray<Words> =>
  [
    !passesCheckDigit(next.taxNumber) && {
      en: `tax number ${next.taxNumber} has a wrong check digit, so it may be mistyped`,
      hu: `az adószám (${next.taxNumber}) ellenőrző számjegye hibás, lehet, hogy elírták`,
    },
    next.credentials === null && {
      en: "it has no NAV credentials, so its invoices are not synced",
      hu: "nincs NAV technikai felhasználója, ezért a számlái nem érkeznek meg",
    },
  ].filter((warning) => warning !== false)

/** A group decides who sees a company, so "BEA" beside "Bea" would hide one from its bookkeeper. */
const makeGroupCheck = (stored: ReadonlyArray<Settings>) => {
  const outline = (group: string) => fold(group).replace(/[\s\p{P}]/gu, "")
  const known = new Set(stored.flatMap(({ group }) => group ?? []))
  const spellings = new Map([...known].map((group) => [outline(group), group]))
  return ({ next: { group } }: Proposal): ReadonlyArray<Words> => {
    if (group === null || known.has(group)) return []
    const first = spellings.get(outline(group)) ?? group
    spellings.set(outline(group), first)
    if (first === group) return []
    return [
      {
        en: `"${group}" is not the same group as "${first}". If they are one, spell them alike`,
        hu: `„${group}” és „${first}” két külön csoport. Ha ugyanaz, írja egyformán`,
      },
    ]
  }
}

const asText = (value: Settings[keyof Settings] | undefined) =>
  value instanceof Date ? value.toISOString() : (value?.toString() ?? null)

/** Of a new company, only what its row gives: the defaults are no news. */
const changeOf = ({ row, stored, next }: Proposal): CompanyChange => ({
  line: row.line,
  name: next.name,
  taxNumber: next.taxNumber,
  action: stored === undefined ? "created" : "updated",
  fields: ChangedField.literals.flatMap((field): CompanyChange["fields"] => {
    const [from, to] = [asText(stored?.[field]), asText(next[field])]
    if (from === to) return []
    if (field === "credentials") return [{ field, from: null, to: null }]
    return stored === undefined && (field === "name" || row[field] === undefined) ? [] : [{ field, from, to }]
  }),
})

const save = Effect.fnUntraced(function* ({ stored, next }: Proposal) {
  const sql = yield* SqlClient.SqlClient
  yield* sql`
    insert into office.company as c
      (id, name, tax_number, group_name, active, digest, interval_minutes, sync_from, nav_credentials, imported_at)
    values (${next.id}, ${next.name}, ${next.taxNumber}, ${next.group}, ${next.active}, ${next.digest},
      ${next.intervalMinutes}, ${next.syncFrom}, ${next.credentials}, cronqueue.now())
    on conflict (id) do update set
      name = excluded.name, group_name = excluded.group_name, active = excluded.active, digest = excluded.digest,
      interval_minutes = excluded.interval_minutes, sync_from = excluded.sync_from,
      nav_credentials = excluded.nav_credentials,
      ready_at = case when c.active and c.digest and c.nav_credentials = excluded.nav_credentials
        then c.ready_at else cronqueue.now() end`
  // One that is in a group is hers through the group alone, so that moving it to another takes it from her.
  if (stored === undefined && next.group === null) yield* Rights.adopt(next.id)
  // What NAV said of the old credentials is no evidence about the new ones.
  if (stored !== undefined && stored.credentials !== next.credentials) yield* clearFailure(next.id)
  if (stored?.group && stored.group !== next.group) yield* Groups.remove(stored.group, [next.id])
  if (next.group && stored?.group !== next.group) yield* Groups.add(next.group, [next.id])
})

const byLine = (a: { line: number }, b: { line: number }) => a.line - b.line

/** Adds and updates companies, matched by tax number. A bad row stops only itself. */
export const importRows = Effect.fnUntraced(
  function* (file: CompaniesFile, { preview = false }: ImportOptions = {}) {
    const sql = yield* SqlClient.SqlClient
    const now = yield* Engine.now
    // Two imports at once would each miss the other's new ids.
    if (!preview) yield* sql`lock table office.company in share row exclusive mode`
    const companies =
      yield* sql<Settings>`select ${companyColumns(sql)}, nav_credentials as credentials from office.company`
    const byTaxNumber = new Map(companies.map((company) => [company.taxNumber, company]))
    const taxNumberById = new Map(companies.map((company) => [company.id, company.taxNumber]))
    const [problems, warnings] = [[...file.problems], [...file.warnings]]
    const changes: Array<CompanyChange> = []
    const groupWarningsOf = makeGroupCheck(companies)
    let unchanged = 0

    for (const row of file.rows) {
      const proposal = yield* propose(row, byTaxNumber.get(row.taxNumber), now)
      const fault = yield* faultOf(proposal, taxNumberById.get(proposal.next.id))
      if (fault !== undefined) {
        problems.push(noteOn(row.line, fault))
        continue
      }
      taxNumberById.set(proposal.next.id, row.taxNumber)
      warnings.push(
        ...[...warningsOf(proposal), ...groupWarningsOf(proposal)].map((warning) => noteOn(row.line, warning)),
      )
      const change = changeOf(proposal)
      if (change.action === "updated" && change.fields.length === 0) {
        unchanged++
        continue
      }
      changes.push(change)
      if (!preview) yield* save(proposal)
    }
    if (!preview) yield* Source.refresh(navSourceName)

    const created = changes.filter(({ action }) => action === "created").length
    const counts = { created, updated: changes.length - created, unchanged }
    const report: ImportReport = {
      ...counts,
      changes,
      problems: problems.sort(byLine),
      warnings: warnings.sort(byLine),
    }
    return report
  },
  (effect) => SqlClient.SqlClient.use((sql) => sql.withTransaction(effect)),
)

/** Imports the text of a CSV file. */
export const importCompanies = (csv: string, options?: ImportOptions) =>
  Effect.flatMap(Effect.fromResult(readCompaniesFile(csv)), (file) => importRows(file, options))
