import manifest from "../../../package.json" with { type: "json" }
import type { MigrationSet } from "../../index.ts"
import { companyEvidence, companyTables } from "./companies/tables.ts"
import { tenantNameFunctions } from "./companies/tenant-names.ts"
import { documentSearch, documentTables, paperTables } from "./documents/tables.ts"
import { handOverTables } from "./hand-over/tables.ts"
import { invoiceDetails } from "./invoices/tables.ts"
import { mailOwners, mailTables } from "./mail/tables.ts"
import { rulesForAll } from "./nav/label-tables.ts"
import { navTables } from "./nav/tables.ts"
import { rateTables } from "./rates/tables.ts"
import { taxFailures, taxTables } from "./tax/tables.ts"

export const migrations: MigrationSet = {
  name: "office",
  schema: "office",
  steps: [
    { name: "tables", sql: [companyTables, navTables, taxTables, rateTables, documentTables, mailTables].join("\n") },
    { name: "invoice details and search", sql: invoiceDetails },
    { name: "failures and shared rules", sql: [companyEvidence, taxFailures, rulesForAll].join("\n") },
    { name: "companies' mail accounts", sql: mailOwners },
    { name: "papers and upload links", sql: paperTables },
    { name: "prepared hand-overs", sql: handOverTables },
    { name: "documents' search", sql: documentSearch },
  ],
  functions: { version: manifest.version, sql: tenantNameFunctions },
}
