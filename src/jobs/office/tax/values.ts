import { Schema } from "effect"

/** Forints as an exact decimal, with the sign that NAV gave. */
const Forints = Schema.String

/** The totals of a tax account. NAV may leave any of them out. */
export const TaxAccount = Schema.Struct({
  owed: Schema.NullOr(Forints),
  overpaid: Schema.NullOr(Forints),
  balance: Schema.NullOr(Forints),
  unbooked: Schema.NullOr(Forints),
})
export type TaxAccount = typeof TaxAccount.Type

/** A return that is overdue. Its period reads `2026`, `2026-Q3` or `2026-02`. */
export const MissingReturn = Schema.Struct({
  form: Schema.String,
  name: Schema.String,
  period: Schema.String,
  due: Schema.String,
})
export type MissingReturn = typeof MissingReturn.Type

/** Public debt in arrears, in all and by legal title. */
export const TaxDebt = Schema.Struct({
  arrears: Forints,
  titles: Schema.Array(Schema.Struct({ code: Schema.String, name: Schema.String, arrears: Forints })),
})
export type TaxDebt = typeof TaxDebt.Type

/** What is to be paid, or null where nothing is. NAV does not say which sign a debt has, so either counts. */
export const amountDue = (amount: string | null | undefined): string | null =>
  amount && /[1-9]/.test(amount) ? amount.replace(/^-/, "") : null
