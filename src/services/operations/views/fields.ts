import { Schema, SchemaTransformation } from "effect"
import { limits } from "../../../domain/limits.ts"
import { isStorable } from "../../../domain/text.ts"
const isoInstant = /^(\d{4}-\d\d-\d\d)T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/i

// `Date` would read 30 February as 2 March, and a time with no offset in the server's own zone.
const isInstant = (text: string) => {
  const day = isoInstant.exec(text)?.[1]
  return day !== undefined && !Number.isNaN(Date.parse(text)) && new Date(day).toISOString().startsWith(day)
}

/** A `Date` that travels as ISO 8601 with an offset. */
export const Instant = Schema.String.annotate({ format: "date-time" })
  .check(Schema.makeFilter(isInstant, { expected: "a time with its offset, such as 2027-03-01T08:00:00Z" }))
  .pipe(Schema.decodeTo(Schema.Date, SchemaTransformation.dateFromString))

/** The id of a job, a batch or any other row. */
export const Id = Schema.Int.check(Schema.isGreaterThan(0))

/** A type, tenant, key or other name: 1 to 200 characters that PostgreSQL can store. */
export const Name = Schema.String.check(
  Schema.isMinLength(1, { expected: "text that is not empty" }),
  Schema.isMaxLength(limits.nameLength, { expected: `at most ${limits.nameLength} characters` }),
  Schema.makeFilter(isStorable, { expected: "text with no NUL or broken character" }),
)

/** Text in one language, or by locale. */
export const LocalizedText = Schema.Union([Schema.String, Schema.Record(Schema.String, Schema.String)])
