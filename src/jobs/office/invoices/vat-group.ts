// NAV gives each member of a VAT group the invoices of the whole group. Only the member field tells them apart.
import { Data, Effect } from "effect"
import { SqlClient } from "effect/sql"
import { findCompany } from "../companies/companies.ts"
import { parseTaxNumber } from "../companies/tax-number.ts"
import type { VatGroup } from "./api.ts"

/** The tax number cannot be that of the company's member. */
export class NotAMember extends Data.TaggedError("NotAMember")<{
  readonly localized: { readonly en: string; readonly hu: string }
}> {
  override get message() {
    return this.localized.en
  }
}

const ownMember = "case direction when 'INBOUND' then customer_group_member else supplier_group_member end"

export const vatGroupOf = Effect.fnUntraced(function* (company: string) {
  const sql = yield* SqlClient.SqlClient
  const { id } = yield* findCompany(company)
  const members = yield* sql<VatGroup["members"][number]>`
    select ${sql.literal(ownMember)} as "taxNumber", count(*)::integer as invoices from office.invoice
    where company_id = ${id} and ${sql.literal(ownMember)} is not null group by 1 order by 1`
  const [row] = yield* sql<Pick<VatGroup, "limitedTo">>`
    select vat_group_member as "limitedTo" from office.company where id = ${id}`
  return { limitedTo: row?.limitedTo ?? null, members }
})

const checkMember = Effect.fnUntraced(function* (given: string, { members }: VatGroup) {
  const member = parseTaxNumber(given)
  if (member === undefined) {
    return yield* new NotAMember({
      localized: {
        en: `"${given}" is not a tax number. Give the member's own, of 8 or 11 digits.`,
        hu: `„${given}” nem adószám. A csoporttag saját, 8 vagy 11 jegyű adószámát adja meg.`,
      },
    })
  }
  // A mistyped number would remove the company's own invoices along with the others.
  const named = members.map(({ taxNumber }) => taxNumber)
  if (named.length === 0 || named.includes(member)) return member
  return yield* new NotAMember({
    localized: {
      en: `None of the company's invoices names the member ${member}. They name: ${named.join(", ")}.`,
      hu: `A cég egyik számláján sem szerepel ez a csoporttag: ${member}. Ezek szerepelnek: ${named.join(", ")}.`,
    },
  })
})

/**
 * Keeps a company to the invoices of one member, and removes the stored ones that name another. Those that name no
 * member stay, since they may be its own. With null, the next sync starts again from `sync_from` and brings all back.
 */
export const limitToMember = Effect.fnUntraced(function* (company: string, given: string | null) {
  const sql = yield* SqlClient.SqlClient
  const { id } = yield* findCompany(company)
  const before = yield* vatGroupOf(id)
  const member = given === null ? null : yield* checkMember(given, before)
  const removed = yield* sql.withTransaction(
    Effect.gen(function* () {
      yield* sql`update office.company set vat_group_member = ${member} where id = ${id}`
      if (before.limitedTo !== null && before.limitedTo !== member) {
        yield* sql`delete from office.nav_cursor where company_id = ${id}`
      }
      return yield* sql`
        delete from office.invoice where company_id = ${id} and ${sql.literal(ownMember)} <> ${member}::text returning 1`
    }),
  )
  return { ...(yield* vatGroupOf(id)), removed: removed.length }
})
