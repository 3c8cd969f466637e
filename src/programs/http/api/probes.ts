import { Schema } from "effect"
import { HttpApiEndpoint, HttpApiGroup, HttpApiSchema } from "effect/http-api"
import { PassReport, Status } from "../../../services/operations/views/status.ts"
import { Guard, OpenTo, summary } from "./group.ts"
import { scope } from "./scope.ts"
import { passLimits } from "./system.ts"

const Text = Schema.String.pipe(HttpApiSchema.asText({ contentType: "text/plain; charset=utf-8" }))
// The guard checks it. Declared as redacted, it also stays out of the spans of a host's own router.
const secret = Schema.optional(Schema.RedactedFromValue(Schema.String))
const tick = { query: { ...passLimits, secret }, success: PassReport }

/** For hosts that have only a crontab. */
export const CronApi = HttpApiGroup.make("cron")
  .add(
    HttpApiEndpoint.get("tick", "/cron/tick", tick)
      .annotateMerge(scope("admin"))
      .annotateMerge(summary("Run one pass")),
    HttpApiEndpoint.post("tickByPost", "/cron/tick", tick)
      .annotateMerge(scope("admin"))
      .annotateMerge(summary("Run one pass")),
    HttpApiEndpoint.get("status", "/cron/status", {
      query: { format: Schema.optional(Schema.Literals(["text", "json"])), secret },
      success: [Text, Status],
    })
      .annotateMerge(scope("admin"))
      .annotateMerge(summary("Show status as plain text, or as JSON by `format` or the Accept header")),
  )
  .annotateEndpoints(OpenTo, "cron")
  .middleware(Guard)

/** For load balancers and monitoring. */
export const ProbesApi = HttpApiGroup.make("probes")
  .add(
    HttpApiEndpoint.get("healthz", "/healthz", { success: Text })
      .annotateMerge(scope("public"))
      .annotateMerge(summary("Answer while the process is alive")),
    HttpApiEndpoint.get("readyz", "/readyz", { success: Text })
      .annotateMerge(scope("public"))
      .annotateMerge(summary("Answer 200 while this instance can store a job, and 503 with the cause otherwise")),
    HttpApiEndpoint.get("metrics", "/metrics", {
      success: Schema.String.pipe(HttpApiSchema.asText({ contentType: "text/plain; version=0.0.4; charset=utf-8" })),
    })
      .annotateMerge(scope("admin"))
      .annotateMerge(summary("Show metrics in Prometheus's format")),
  )
  .middleware(Guard)
