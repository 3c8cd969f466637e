import { Effect } from "effect"
import { Rights } from "../../../index.ts"
import { lacksInvoice } from "../documents/store.ts"
import { officeSql } from "../shared/sql.ts"
import type { Concern } from "./concern.ts"

export const papersConcern: Concern = {
  kind: "unmatchedPapers",
  tone: "warn",
  title: { en: "Unmatched papers", hu: "Párosítatlan iratok" },
  read: Effect.fnUntraced(function* () {
    const sql = yield* officeSql
    // One that is still being read needs nobody yet.
    const rows = yield* sql<{ company: string | null; count: number }>`
      select company_id as company, count(*)::integer as count from office.document d
      where ${sql.literal(lacksInvoice)} and matched_at is not null and ${yield* Rights.filter("company_id")}
      group by company_id order by company_id is not null, count desc, company_id`
    return rows.map(({ company, count }) => {
      const documents = `${count} ${count === 1 ? "document" : "documents"}`
      return company === null
        ? {
            company,
            text: { en: `${documents} with no company`, hu: `${count} dokumentumnak nincs cége` },
            page: "/documents?match=missing&noCompany=true",
          }
        : {
            company,
            text: { en: `${documents} with no invoice`, hu: `${count} dokumentumnak nincs számlája` },
            page: `/documents?match=missing&company=${encodeURIComponent(company)}`,
          }
    })
  }),
}
