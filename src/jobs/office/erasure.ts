import { Effect } from "effect"
import { Tenants } from "../../index.ts"
import { navSourceName } from "./companies/companies.ts"
import { EmailTask } from "./mail/email-task.ts"
import { officeSql } from "./shared/sql.ts"
import { MissingTaxReturn, TaxAccountCheck } from "./tax/jobs.ts"

/** An M2M user serves many companies, so she stays and only loses this one. */
const leaveTaxUsers = Effect.fnUntraced(function* (company: string) {
  const sql = yield* officeSql
  yield* sql`update office.tax_user set companies = companies - ${company}::text where companies ? ${company}::text`
  yield* sql`delete from office.tax_call where tax_number = (select tax_number from office.company where id = ${company})`
})

/** An archive or a message that came with no company still holds the files that were routed out of it. */
const removeUnfiledContainers = Effect.fnUntraced(function* (company: string) {
  const sql = yield* officeSql
  yield* sql`
    with recursive around as (
      select parent_id as id from office.document where company_id = ${company}
      union select parent_id from office.document join around using (id))
    delete from office.document where company_id is null and id in (table around)`
})

/** Erases a company. Other companies' invoices that have it as a partner are theirs, and stay. */
export const officeEraser = Tenants.eraser("office", {
  erase: (company) => Effect.all([leaveTaxUsers(company), removeUnfiledContainers(company)]),
  sources: [navSourceName, EmailTask.name, TaxAccountCheck.name, MissingTaxReturn.name],
  // The rest goes with these, by their foreign keys.
  tables: [
    {
      table: "office.mail_task",
      column: "company_id",
      title: { en: "Mail tasks", hu: "Levélfeladatok" },
      auditTarget: "name",
    },
    {
      table: "office.mail_account",
      column: "company_id",
      title: { en: "Mail accounts", hu: "Levélfiókok" },
      auditTarget: "name",
    },
    {
      table: "office.document",
      column: "company_id",
      title: { en: "Documents", hu: "Dokumentumok" },
      auditTarget: "'document ' || id",
    },
    { table: "office.upload_link", column: "company_id", auditTarget: "'upload link ' || id" },
    { table: "office.invoice", column: "company_id", title: { en: "Invoices", hu: "Számlák" } },
    { table: "office.tax_result", column: "company_id", title: { en: "Tax results", hu: "Adóadatok" } },
    {
      table: "office.company",
      column: "id",
      title: { en: "Company, with its credentials", hu: "Cég, a belépési adataival" },
      auditTarget: "tax_number",
    },
  ],
})
