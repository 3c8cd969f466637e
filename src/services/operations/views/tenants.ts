import { Schema } from "effect"
import { LocalizedText } from "./fields.ts"

export const TenantInfo = Schema.Struct({
  tenant: Schema.String,
  /** What people call it. Null where nobody has named it. */
  name: Schema.NullOr(Schema.String),
  paused: Schema.Boolean,
  /** An erasure has begun, and is not over yet. */
  erasing: Schema.Boolean,
}).annotate({ identifier: "TenantInfo" })
export type TenantInfo = typeof TenantInfo.Type

export const HoldingsView = Schema.Struct({
  tenant: Schema.String,
  held: Schema.Array(Schema.Struct({ table: Schema.String, title: Schema.NullOr(LocalizedText), rows: Schema.Int })),
  sources: Schema.Array(Schema.String),
  groups: Schema.Array(Schema.String),
}).annotate({ identifier: "Holdings" })

export const ErasureView = Schema.Struct({ ...HoldingsView.fields, finished: Schema.Boolean }).annotate({
  identifier: "Erasure",
})
