import { Data, Effect } from "effect"
import { SqlClient, type Statement } from "effect/sql"
import { findCompany } from "../companies/companies.ts"
import { parseTaxNumber } from "../companies/tax-number.ts"
import { contains } from "../shared/search.ts"
import type { LabelRule, NewLabelRule } from "./api.ts"

/** A label rule that would match every invoice, or an id that no rule has. */
export class LabelRuleError extends Data.TaggedError("LabelRuleError")<{ readonly message: string }> {}

const ruleColumns = `id, company_id as "companyId", label, partner, text`

/** Gives the downloaded invoices that match `which` the labels of their company's rules. Returns those that changed. */
export const applyLabelRules = (sql: SqlClient.SqlClient, which: Statement.Fragment) =>
  sql<{ labels: ReadonlyArray<string> }>`
    with labelled as (
      select i.id, array(
        select distinct r.label from office.label_rule r
        where r.company_id = i.company_id
          and (r.partner is null or exists (
            select from office.invoice_partner p
            where p.invoice_id = i.id
              and p.role = case i.direction when 'INBOUND' then 'supplier' else 'customer' end
              and (r.partner in (p.tax_number, p.group_member_tax_number, p.foreign_tax_id)
                or ${contains(sql, sql`p.name`, sql`r.partner`)})))
          and (r.text is null or exists (
            select from office.invoice_line l where l.invoice_id = i.id and ${contains(sql, sql`l.description`, sql`r.text`)}))
        order by r.label) as labels
      from office.invoice i where i.downloaded_at is not null and ${which})
    update office.invoice set labels = labelled.labels from labelled
    where invoice.id = labelled.id and invoice.labels <> labelled.labels
    returning to_jsonb(invoice.labels) as labels`

/** Label rules, of one company or of all. */
export const listLabelRules = Effect.fnUntraced(function* (company?: string) {
  const sql = yield* SqlClient.SqlClient
  const which = company === undefined ? sql`true` : sql`company_id = ${(yield* findCompany(company)).id}`
  return yield* sql<LabelRule>`select ${sql.literal(ruleColumns)} from office.label_rule where ${which} order by id`
})

/** Changes one rule, and relabels its company's stored invoices in the same transaction. */
const changeRule = Effect.fnUntraced(function* (change: Statement.Fragment, whenMissing: string) {
  const sql = yield* SqlClient.SqlClient
  return yield* sql.withTransaction(
    Effect.gen(function* () {
      const [rule] = yield* sql<LabelRule>`${change} returning ${sql.literal(ruleColumns)}`
      if (rule === undefined) return yield* new LabelRuleError({ message: whenMissing })
      const changed = yield* applyLabelRules(sql, sql`i.company_id = ${rule.companyId}`)
      return { rule, relabelled: changed.length }
    }),
  )
})

/** Adds a rule. One with both a partner and a text needs both to match. */
export const addLabelRule = Effect.fnUntraced(function* (rule: NewLabelRule) {
  const sql = yield* SqlClient.SqlClient
  const { id } = yield* findCompany(rule.company)
  const tidy = (value = "") => value.normalize().trim() || null
  const [label, partner, text] = [
    tidy(rule.label),
    tidy(parseTaxNumber(rule.partner ?? "") ?? rule.partner),
    tidy(rule.text),
  ]
  if (label === null || (partner === null && text === null)) {
    return yield* new LabelRuleError({ message: "A label rule needs a label, and a partner or a text to look for." })
  }
  return yield* changeRule(
    sql`
      insert into office.label_rule (company_id, label, partner, text)
      select ${id}::text, ${label}::text, ${partner}::text, ${text}::text
      except select company_id, label, partner, text from office.label_rule`,
    "The company already has this label rule.",
  )
})

/** Removes a rule, and the labels that only it gave. */
export const removeLabelRule = (id: number) =>
  SqlClient.SqlClient.use((sql) =>
    changeRule(
      sql`delete from office.label_rule where id = ${id}::bigint`,
      `There is no label rule ${id}. See: cronqueue labels list`,
    ),
  )
