import { Effect } from "effect"
import { Rights } from "../../../index.ts"
import { chooseCompanies, type CompanyFilter } from "../companies/companies.ts"
import { type OfficeError, wordsOf } from "../shared/failure.ts"
import { officeSql } from "../shared/sql.ts"
import type { TaxChange, TaxFailure, TaxState } from "./api.ts"
import { amountDue } from "./values.ts"

export type TaxKind = TaxChange["kind"]

/** Stores what NAV said. `previous` is undefined the first time, and null where NAV had no data. */
export const saveTaxResult = Effect.fnUntraced(function* <A>(company: string, kind: TaxKind, value: A | null) {
  const sql = yield* officeSql
  const json = JSON.stringify(value)
  const [last] = yield* sql<{ id: number; value: A | null; same: boolean }>`
    select id::float8, value, value = ${json}::jsonb as same from office.tax_result r
    where company_id = ${company} and kind = ${kind} order by r.id desc limit 1`
  yield* last?.same
    ? sql`update office.tax_result set checked_at = cronqueue.now() where id = ${last.id}`
    : sql`insert into office.tax_result (company_id, kind, value) values (${company}, ${kind}, ${json}::jsonb)`
  yield* sql`delete from office.tax_failure where company_id = ${company} and kind = ${kind}`
  return { changed: !last?.same, previous: last?.value }
})

/** Remembers why a query failed, until it succeeds. The last result stays. */
export const saveTaxFailure = (company: string, kind: TaxKind, error: OfficeError, jobId: number) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`
      insert into office.tax_failure (company_id, kind, tag, text, job_id)
      select id, ${kind}, ${error._tag}, ${JSON.stringify(wordsOf(error))}::jsonb, ${jobId} from office.company where id = ${company}
      on conflict (company_id, kind) do update
      set tag = excluded.tag, text = excluded.text, job_id = excluded.job_id, failed_at = excluded.failed_at`,
  )

/** The failures of the queries that are still being made. Nothing would ever clear the others. */
const readFailures = Effect.gen(function* () {
  const sql = yield* officeSql
  const rows = yield* sql<TaxFailure & { company: string }>`
    select company_id as company, kind, tag, text, job_id::float8 as "jobId", failed_at as "at"
    from office.tax_failure f join office.company c on c.id = f.company_id
    where c.active and exists (select from office.tax_user u where ${sql.literal(represents)})
    order by company_id, kind`
  const failures = new Map<string, ReadonlyArray<TaxFailure>>()
  for (const { company, ...failure } of rows) failures.set(company, [...(failures.get(company) ?? []), failure])
  return failures
})

/** The condition that the user `u` asks NAV about the company `c`. */
export const represents = "u.activated and coalesce(u.companies @> to_jsonb(c.id), c.nav_credentials is not null)"

export const owes = ({ account, debt }: TaxState) =>
  amountDue(account?.owed) !== null || amountDue(debt?.arrears) !== null

const urgencyOf = (state: TaxState) =>
  state.failures.length > 0 ? 3 : owes(state) ? 2 : state.missingReturns?.length ? 1 : 0

type Row = Omit<TaxState, "company" | "checkedAt" | "failures"> & { id: string; checkedAt: Date | null }

/** The companies that have been asked about: failed queries first, then debts, then missing returns, each by name. */
export const taxStates = Effect.fnUntraced(function* (
  filter: CompanyFilter & { readonly id?: string | undefined } = {},
) {
  const sql = yield* officeSql
  const newest = (kind: TaxKind) => sql`(
    select value, checked_at from office.tax_result where company_id = c.id and kind = ${kind} order by id desc limit 1)`
  const rows = yield* sql<Row>`
    select c.id, c.name, c.tax_number as "taxNumber", c.group_name as "group",
      least(a.checked_at, m.checked_at, d.checked_at) as "checkedAt",
      a.value as account, m.value as "missingReturns", d.value as debt
    from office.company c
      left join lateral ${newest("account")} a on true
      left join lateral ${newest("missing_returns")} m on true
      left join lateral ${newest("debt")} d on true
    where ${yield* Rights.filter("c.id")} and ${filter.id === undefined ? sql`true` : sql`c.id = ${filter.id}`}`
  const failuresOf = yield* readFailures
  return chooseCompanies(rows, filter)
    .flatMap(({ id, ...row }): Array<TaxState> => {
      const failures = failuresOf.get(id) ?? []
      const checkedAt = row.checkedAt ?? failures[0]?.at
      return checkedAt === undefined ? [] : [{ company: id, ...row, checkedAt, failures }]
    })
    .sort((a, b) => urgencyOf(b) - urgencyOf(a))
})

export const taxChanges = (company: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<TaxChange>`
      select kind, value, changed_at as "changedAt", checked_at as "checkedAt"
      from office.tax_result where company_id = ${company} order by id desc limit 1000`,
  )
