import { Data, Effect } from "effect"
import { SqlClient, type Statement } from "effect/sql"
import { Job, Rights } from "../../../index.ts"
import { everyCompany } from "../companies/cells.ts"
import { findCompany } from "../companies/companies.ts"
import { parseTaxNumber } from "../companies/tax-number.ts"
import { contains } from "../shared/search.ts"
import { type Saying, saying } from "../shared/words.ts"
import type { LabelRule, NewLabelRule } from "./api.ts"

/** A label rule that would match every invoice, or an id that no rule has. */
export class LabelRuleError extends Data.TaggedError("LabelRuleError")<Saying> {}

const ruleError = (en: string, hu: string) => new LabelRuleError(saying({ en, hu }))

const ruleColumns = `id, coalesce(company_id, '${everyCompany}') as "companyId", label, partner, text`

/** Gives the downloaded invoices that match `which` the labels of their company's rules. Returns those that changed. */
export const applyLabelRules = (sql: SqlClient.SqlClient, which: Statement.Fragment) =>
  sql<{ labels: ReadonlyArray<string> }>`
    with labelled as (
      select i.id, array(
        select distinct r.label from office.label_rule r
        where (r.company_id = i.company_id or r.company_id is null)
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

/** The most invoices that one statement relabels. A change that concerns more is left to jobs. */
const invoicesAtOnce = 2000

/** Applies the rules to all the stored invoices of its tenant. */
const Relabel = Job.make("invoice_relabel", {
  title: { en: "Labelling invoices", hu: "Számlák címkézése" },
  errors: { SqlError: "transient" },
  concurrency: { total: 2, perTenant: 1 },
  notify: { found: false },
})

export const RelabelLive = Relabel.toLayer(
  Effect.fnUntraced(function* (_, run) {
    const sql = yield* SqlClient.SqlClient
    for (let after = 0, found = 0; ;) {
      const [{ last } = { last: null }] = yield* sql<{ last: number | null }>`
        select max(id)::float8 as last from (
          select id from office.invoice where company_id = ${run.tenant} and id > ${after} order by id limit ${invoicesAtOnce}) bite`
      if (last === null) return
      const bite = sql`i.company_id = ${run.tenant} and i.id > ${after} and i.id <= ${last}`
      found += (yield* applyLabelRules(sql, bite)).length
      run.report({ found })
      after = last
    }
  }),
  { fallback: true },
)

/** Relabels a few invoices at once, and queues a job for each company where there are many. */
const relabel = Effect.fnUntraced(function* (company: string) {
  const sql = yield* SqlClient.SqlClient
  const which = company === everyCompany ? sql`true` : sql`i.company_id = ${company}`
  const many = yield* sql`select from office.invoice i where ${which} offset ${invoicesAtOnce} limit 1`
  if (many.length === 0) return { relabelled: (yield* applyLabelRules(sql, which)).length, queued: false }
  const companies = yield* sql<{ id: string }>`select id from office.company where ${company} in (id, ${everyCompany})`
  // A job that is running may have passed some invoices under the old rules, so it has to run again.
  const jobs = companies.map(({ id }) => ({ payload: {}, tenant: id, key: id, replace: true }))
  yield* Effect.catchTag(Relabel.enqueueMany(jobs), "InvalidJob", Effect.die)
  return { relabelled: 0, queued: true }
})

/** Every label rule, or those that hold for one company. */
export const listLabelRules = Effect.fnUntraced(function* (company?: string) {
  const sql = yield* SqlClient.SqlClient
  const own = company === undefined || company === everyCompany ? company : (yield* findCompany(company)).id
  const which = own === undefined ? yield* Rights.filter("company_id") : sql`company_id = ${own}`
  return yield* sql<LabelRule>`select ${sql.literal(ruleColumns)} from office.label_rule where company_id is null or ${which} order by id`
})

/** Changes one rule, and relabels the stored invoices in the same transaction. */
const changeRule = Effect.fnUntraced(function* (change: Statement.Fragment, whenMissing: LabelRuleError) {
  const sql = yield* SqlClient.SqlClient
  return yield* sql.withTransaction(
    Effect.gen(function* () {
      const [rule] = yield* sql<LabelRule>`${change} returning ${sql.literal(ruleColumns)}`
      return rule === undefined ? yield* whenMissing : { rule, ...(yield* relabel(rule.companyId)) }
    }),
  )
})

/** Adds a rule. One with both a partner and a text needs both to match. */
export const addLabelRule = Effect.fnUntraced(function* (rule: NewLabelRule) {
  const sql = yield* SqlClient.SqlClient
  if (rule.company === everyCompany && !(yield* Rights.allows(null))) {
    return yield* ruleError(
      "Only an administrator may add a rule for all companies.",
      "Minden cégre szóló szabályt csak adminisztrátor vehet fel.",
    )
  }
  const company = rule.company === everyCompany ? null : (yield* findCompany(rule.company)).id
  const tidy = (value = "") => value.normalize().trim() || null
  const [label, partner, text] = [
    tidy(rule.label),
    tidy(parseTaxNumber(rule.partner ?? "") ?? rule.partner),
    tidy(rule.text),
  ]
  if (label === null || (partner === null && text === null)) {
    return yield* ruleError(
      "A label rule needs a label, and a partner or a text to look for.",
      "A szabályhoz kell egy címke, és egy keresendő partner vagy szöveg.",
    )
  }
  return yield* changeRule(
    sql`
      insert into office.label_rule (company_id, label, partner, text)
      select ${company}::text, ${label}::text, ${partner}::text, ${text}::text
      except select company_id, label, partner, text from office.label_rule`,
    ruleError("This label rule is there already.", "Ez a szabály már létezik."),
  )
})

/** Removes a rule, and the labels that only it gave. */
export const removeLabelRule = Effect.fnUntraced(function* (id: number) {
  const sql = yield* SqlClient.SqlClient
  return yield* changeRule(
    sql`delete from office.label_rule where id = ${id}::bigint and ${yield* Rights.filter("company_id")}`,
    ruleError(
      `There is no label rule ${id} that you may remove.`,
      "Ez a szabály már nem létezik, vagy csak adminisztrátor törölheti.",
    ),
  )
})
