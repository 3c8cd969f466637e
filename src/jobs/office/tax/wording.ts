import type { MissingReturn, TaxAccount, TaxDebt } from "./values.ts"

type Locale = "en" | "hu"

// Given text, Intl formats the decimal itself and not a float near it.
export const forints = (amount: string | null | undefined, locale: Locale = "en") =>
  amount === null || amount === undefined
    ? "-"
    : `${new Intl.NumberFormat(locale, { maximumFractionDigits: 2 }).format(amount as `${number}`)} ${locale === "hu" ? "Ft" : "HUF"}`

const noData = { en: "NAV has no data", hu: "a NAV-nál nincs adat" }

export const describeAccount = (account: TaxAccount | null) =>
  account === null
    ? noData
    : {
        en: `owed ${forints(account.owed)}, overpaid ${forints(account.overpaid)}`,
        hu: `tartozás ${forints(account.owed, "hu")}, túlfizetés ${forints(account.overpaid, "hu")}`,
      }

export const describeDebt = (debt: TaxDebt | null) =>
  debt === null ? noData : { en: `arrears ${forints(debt.arrears)}`, hu: `hátralék ${forints(debt.arrears, "hu")}` }

export const describeReturns = (returns: ReadonlyArray<MissingReturn> | null) => {
  if (!returns?.length) return { en: "NAV lists none", hu: "a NAV nem jelez ilyet" }
  const list = (due: string) => returns.map((r) => `${r.form} ${r.name} (${r.period}, ${due} ${r.due})`).join("; ")
  return { en: list("due"), hu: list("határidő:") }
}
