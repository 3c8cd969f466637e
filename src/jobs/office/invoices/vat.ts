import { Data, Effect } from "effect"
import { SqlClient } from "effect/sql"
import { findCompany } from "../companies/companies.ts"
import type { VatRow, VatSummary } from "./api.ts"
import { minus, plainText, totalOf } from "./decimal.ts"
import { conditionsOf, rateName } from "./filter.ts"
import { readerVersion } from "./invoice-xml.ts"

/** A period that ends before it starts. */
export class PeriodReversed extends Data.TaggedError("PeriodReversed")<{ readonly from: string; readonly to: string }> {
  get localized() {
    return {
      en: `The period ends (${this.to}) before it starts (${this.from}). Swap the two days.`,
      hu: `Az időszak vége (${this.to}) korábbi, mint a kezdete (${this.from}). Cserélje fel a két napot.`,
    }
  }
  override get message() {
    return this.localized.en
  }
}

/** Days of delivery, both included. An end that is left out is open. */
export interface Period {
  readonly from?: string | undefined
  readonly to?: string | undefined
}

export const checkPeriod = ({ from, to }: Period) =>
  from !== undefined && to !== undefined && from > to ? Effect.fail(new PeriodReversed({ from, to })) : Effect.void

type Sums = Pick<VatSummary, "rows" | "flagged" | "notDownloaded" | "annulled" | "toReread"> & {
  readonly counted: Partial<Record<VatRow["direction"], number>>
}

/** A company's VAT by rate, from each invoice's own summary by rate and its own forint amounts. */
export const vatByRate = Effect.fnUntraced(function* (company: string, period: Period) {
  const sql = yield* SqlClient.SqlClient
  const { id: companyId } = yield* findCompany(company)
  yield* checkPeriod(period)
  // One statement, so that the figures and the counts are of the same moment.
  const [sums] = yield* sql<Sums>`
    with in_period as (
      select i.id, i.direction, i.flags, i.read_version, i.annulled_at is not null as annulled,
        i.downloaded_at is not null as downloaded
      from office.invoice i where ${yield* conditionsOf({ ...period, company: companyId, by: "delivery" })}),
    counted as (select * from in_period where downloaded and not annulled),
    by_rate as (
      select direction, ${sql.literal(rateName)} as rate, min(t.vat_treatment) as treatment,
        round(sum(t.net_huf), 2)::text as "netHuf", round(sum(t.vat_huf), 2)::text as "vatHuf",
        round(sum(t.net_huf + t.vat_huf), 2)::text as "grossHuf", count(distinct id)::integer as invoices,
        row_number() over (order by direction desc, min(t.vat_case) nulls first, min(t.vat_rate) desc) as place
      from counted join office.invoice_vat_total t on t.invoice_id = counted.id
      where t.net_huf is not null and t.vat_huf is not null
      group by 1, 2)
    select
      (select coalesce(jsonb_agg(to_jsonb(by_rate) - 'place' order by place), '[]') from by_rate) as rows,
      (select coalesce(jsonb_agg(flagged order by flag), '[]') from (
        select flag, count(*) as invoices from counted, unnest(flags) as flag group by flag) as flagged) as flagged,
      (select coalesce(jsonb_object_agg(direction, invoices), '{}') from (
        select direction, count(*) as invoices from counted group by direction) as sides) as counted,
      count(*) filter (where not downloaded and not annulled)::integer as "notDownloaded",
      count(*) filter (where annulled)::integer as annulled,
      count(*) filter (where downloaded and not annulled and read_version < ${readerVersion})::integer as "toReread"
    from in_period`.unprepared
  const { counted, ...found } = sums!

  const totalFor = (direction: VatRow["direction"]) => {
    const rows = found.rows.filter((row) => row.direction === direction)
    const of = (field: "netHuf" | "vatHuf" | "grossHuf") => plainText(totalOf(rows.map((row) => row[field])))
    const invoices = counted[direction] ?? 0
    return { direction, netHuf: of("netHuf"), vatHuf: of("vatHuf"), grossHuf: of("grossHuf"), invoices }
  }
  const [issued, received] = [totalFor("OUTBOUND"), totalFor("INBOUND")]
  return { companyId, ...found, totals: [issued, received], balanceHuf: minus(issued.vatHuf, received.vatHuf) }
})
