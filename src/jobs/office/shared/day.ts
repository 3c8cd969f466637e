import { Schema } from "effect"

export const isDay = Schema.makeFilter(
  (text: string) => /^[1-9]\d{3}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) === true,
  { expected: "a date such as 2026-01-31" },
)

/** A date with no time of day. */
export const Day = Schema.String.check(isDay)
