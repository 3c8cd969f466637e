import { Schema } from "effect"

/** Checks a `LocalizedText`, as a manifest or a notification gives it. */
export const Localized = Schema.Union([
  Schema.NonEmptyString,
  Schema.Record(Schema.String, Schema.String).check(Schema.isMinProperties(1)),
])
