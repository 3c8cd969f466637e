import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { Instant } from "../../../services/operations/views/fields.ts"
import { apiGroup, summary } from "./group.ts"
import { scope } from "./scope.ts"

const AlertChannel = Schema.Struct({
  name: Schema.String,
  sentAt: Schema.NullOr(Instant),
  error: Schema.NullOr(Schema.String),
}).annotate({ identifier: "AlertChannel" })

export const AlertsApi = apiGroup(
  "alerts",
  HttpApiEndpoint.get("list", "/alerts", { success: Schema.Array(AlertChannel) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("List this instance's alert channels")),
  HttpApiEndpoint.post("test", "/alerts/test", { success: Schema.Array(AlertChannel) })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Send a test message to each alert channel")),
)
