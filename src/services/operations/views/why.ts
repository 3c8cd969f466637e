import { Schema } from "effect"
import { LocalizedText } from "./fields.ts"

/** One cause. `code` and `facts` are stable, so that a client can word it in another language. */
export const Reason = Schema.Struct({
  code: Schema.String,
  message: Schema.String,
  /** The message by locale, where the engine or a status section has it so. */
  localized: Schema.optionalKey(LocalizedText),
  /** What would change it, where something can. */
  remedy: Schema.NullOr(Schema.String),
  /** The remedy by locale, where the engine has it so. */
  localizedRemedy: Schema.optionalKey(LocalizedText),
  /** The names, numbers and ISO times that the message mentions. */
  facts: Schema.Record(Schema.String, Schema.Union([Schema.String, Schema.Finite, Schema.Null])),
}).annotate({ identifier: "Reason" })
export interface Reason extends Schema.Schema.Type<typeof Reason> {}

/** What a job or schedule is waiting for, or why it did not run. The weightiest reason comes first. */
export const Why = Schema.Struct({ state: Schema.String, reasons: Schema.Array(Reason) }).annotate({
  identifier: "Why",
})
export interface Why extends Schema.Schema.Type<typeof Why> {}
