import { Schema } from "effect"
import { HttpApiEndpoint } from "effect/http-api"
import { apiGroup, BodyLimit, Id, Name, scope, summary } from "../../http.ts"
import { Installation, Plugin, PluginRun } from "./shared/views.ts"

const plugin = { plugin: Name }
const job = { plugin: Name, job: Name }

/** A `.raconapkg` file, or a package's files by path, in base64. */
const Upload = Schema.Union([
  Schema.Struct({ archive: Schema.Uint8ArrayFromBase64 }),
  Schema.Struct({ files: Schema.Record(Schema.String, Schema.Uint8ArrayFromBase64) }),
])

// The largest unpacked package, in base64.
const maxUploadBytes = 72 * 1024 * 1024

/** Plugins belong to no tenant. Installing one runs its code, so that stays with administrators. */
const managers = scope("shared", { feature: "plugin.scheduler.manage" })

/** The endpoints under `/api/v1/plugins`. */
export const PluginsApi = apiGroup(
  "plugins",
  HttpApiEndpoint.get("list", "/plugins", { success: Schema.Array(Plugin) })
    .annotateMerge(managers)
    .annotateMerge(summary("List plugins with their jobs")),
  HttpApiEndpoint.post("install", "/plugins", { payload: Upload, success: Installation })
    .annotate(BodyLimit, maxUploadBytes)
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Install or update a plugin")),
  HttpApiEndpoint.delete("remove", "/plugins/:plugin", {
    params: plugin,
    query: { keepData: Schema.optional(Schema.Boolean) },
    success: Schema.Struct({ id: Schema.String }),
  })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Remove a plugin with its jobs, logs and data")),
  HttpApiEndpoint.post("enable", "/plugins/:plugin/enable", { params: plugin, success: Plugin })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Activate a plugin")),
  HttpApiEndpoint.post("disable", "/plugins/:plugin/disable", { params: plugin, success: Plugin })
    .annotateMerge(scope("admin"))
    .annotateMerge(summary("Deactivate a plugin")),
  HttpApiEndpoint.post("enableJob", "/plugins/:plugin/jobs/:job/enable", {
    params: job,
    success: Plugin,
  })
    .annotateMerge(managers)
    .annotateMerge(summary("Turn a plugin's job on")),
  HttpApiEndpoint.post("disableJob", "/plugins/:plugin/jobs/:job/disable", {
    params: job,
    success: Plugin,
  })
    .annotateMerge(managers)
    .annotateMerge(summary("Turn a plugin's job off")),
  HttpApiEndpoint.post("run", "/plugins/:plugin/jobs/:job/run", {
    params: job,
    query: { user: Schema.optional(Id) },
    success: Schema.Struct({ id: Schema.Int }),
  })
    .annotateMerge(managers)
    .annotateMerge(summary("Run a plugin's job now")),
  HttpApiEndpoint.get("runs", "/plugins/:plugin/jobs/:job/runs", {
    params: job,
    query: { limit: Schema.optional(Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 200 }))) },
    success: Schema.Array(PluginRun),
  })
    .annotateMerge(managers)
    .annotateMerge(summary("List a job's latest runs with their logs")),
  HttpApiEndpoint.post("wait", "/plugins/:plugin/jobs/:job/runs/:id/wait", {
    params: { ...job, id: Id },
    success: Schema.NullOr(PluginRun),
  })
    .annotateMerge(managers)
    .annotateMerge(summary("Wait up to 20 s for a run to end, or run it where nothing serves; null means not started")),
)
