import { Schema } from "effect"

const isDay = (text: string) => /^[1-9]\d{3}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text)

/** A date with no time of day. */
export const Day = Schema.String.check(
  Schema.makeFilter((text) => isDay(text) === true, { expected: "a date such as 2026-01-31" }),
)
