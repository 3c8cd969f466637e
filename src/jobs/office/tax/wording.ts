import { inBoth, type Language, type Words } from "../shared/words.ts"
import type { MissingReturn, TaxAccount, TaxDebt } from "./values.ts"

const amountFormat = (language: Language) => new Intl.NumberFormat(language, { maximumFractionDigits: 2 })
const amountFormats = { en: amountFormat("en"), hu: amountFormat("hu") }

// Given text, Intl formats the decimal itself and not a float near it.
export const forints = (amount: string | null | undefined, locale: Language = "en") =>
  amount === null || amount === undefined
    ? "-"
    : `${amountFormats[locale].format(amount as `${number}`)} ${locale === "hu" ? "Ft" : "HUF"}`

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

export const kindNames = {
  account: { en: "tax account", hu: "adószámla" },
  missing_returns: { en: "missing returns", hu: "hiányzó bevallások" },
  debt: { en: "tax debt", hu: "köztartozás" },
}

/** The three queries mostly fail for one cause, which is said once. */
export const describeFailures = (failures: ReadonlyArray<{ readonly text: Words }>) =>
  inBoth((language) => [...new Set(failures.map(({ text }) => text[language]))].join(" "))
