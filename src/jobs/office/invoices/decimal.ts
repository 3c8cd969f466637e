import { BigDecimal } from "effect"

export const decimal = BigDecimal.fromStringUnsafe

/** With at least `places` decimal places. `BigDecimal.format` turns to exponents for long numbers. */
export const plainText = (amount: BigDecimal.BigDecimal, places = 2): string => {
  const scale = Math.max(places, amount.scale)
  const { value } = BigDecimal.scale(amount, scale)
  const digits = (value < 0n ? -value : value).toString().padStart(scale + 1, "0")
  return `${value < 0n ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
}

/** The exact sum of the terms that are known. */
export const totalOf = (terms: ReadonlyArray<string | null>) =>
  BigDecimal.sumAll(terms.filter((term) => term !== null).map(decimal))

/** The exact sum, or null unless every term is known. */
export const sum = (terms: ReadonlyArray<string | null>): string | null =>
  terms.length === 0 || terms.includes(null) ? null : plainText(totalOf(terms))

export const minus = (a: string, b: string): string => plainText(BigDecimal.subtract(decimal(a), decimal(b)))

/** 0.27 as 27%. */
export const percent = (fraction: string) => `${Number((Number(fraction) * 100).toFixed(2))}%`
