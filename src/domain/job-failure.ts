import { Schema } from "effect"

/** The payload of the job that a type's `onFailure` names: the job that failed for good, and its last error. */
export const Failure = Schema.Struct({
  id: Schema.Int,
  type: Schema.String,
  tenant: Schema.NullOr(Schema.String),
  /** As it was stored, which for a date or the like is its JSON form. */
  payload: Schema.Json,
  attempts: Schema.Int,
  error: Schema.Struct({
    class: Schema.Literals(["permanent", "transient", "other"]),
    tag: Schema.String,
    message: Schema.String,
  }),
})
