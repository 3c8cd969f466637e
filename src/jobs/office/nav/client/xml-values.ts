/** Readers for XML Schema's simple types. Each gives null for text that is absent or not of its type. */

/** The decimal as exact text, such as `-0.5` for `-.5`. */
export const asDecimal = (text: string | null): string | null => {
  const [, sign, whole, fraction] = /^([+-]?)(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?$/.exec(text ?? "") ?? []
  if (whole === undefined) return null
  return `${sign === "-" ? "-" : ""}${whole.replace(/^0+/, "") || "0"}${fraction ? `.${fraction}` : ""}`
}

export const asDate = (text: string | null): string | null =>
  text !== null && /^[1-9]\d{3}-\d{2}-\d{2}$/.test(text) && new Date(text).toJSON()?.startsWith(text) ? text : null

export const asInstant = (text: string | null): string | null =>
  asDate(text?.slice(0, 10) ?? null) === null ? null : new Date(text ?? "").toJSON()

/** A whole number that fits an `integer` column. */
export const asIndex = (text: string | null): number | null => (/^\+?0*\d{1,9}$/.test(text ?? "") ? Number(text) : null)

export const isTrue = (text: string | null): boolean => text === "true" || text === "1"
