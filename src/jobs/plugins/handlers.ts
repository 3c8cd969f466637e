import { Effect } from "effect"
import { asConflict, asInvalid, asNotFound, audit, implement, outliveRequest } from "../../http.ts"
import { Rights } from "../../index.ts"
import { PluginsApi } from "./api.ts"
import { keyOf } from "./shared/job-type.ts"
import { installFiles, list, remove, setActive, setJobEnabled } from "./manage.ts"
import { fromEntries, readArchive } from "./package/read.ts"
import { listRuns, runNow, waitForRun } from "./run/runs.ts"

const switchPlugin = (id: string, on: boolean) =>
  setActive(id, on).pipe(
    Effect.tap(audit(on ? "plugin.enable" : "plugin.disable", id)),
    Effect.catchTag("PluginNotFound", asNotFound),
  )

const switchJob = (id: string, job: string, on: boolean) =>
  setJobEnabled(id, job, on).pipe(
    Effect.tap(audit(on ? "plugin.enable" : "plugin.disable", keyOf(id, job))),
    Effect.catchTags({ PluginNotFound: asNotFound, ScheduleNotFound: asNotFound, InvalidSchedule: asConflict }),
    Rights.unlimited,
  )

// Plugins' jobs and schedules have no tenant, so a manager's own rights would hide them all.
export const pluginsApi = implement(PluginsApi, {
  list: () => Rights.unlimited(list),
  install: ({ payload }) =>
    ("archive" in payload ? readArchive(payload.archive) : fromEntries(Object.entries(payload.files))).pipe(
      Effect.flatMap(installFiles),
      Effect.tap(({ id, version }) => audit("plugin.install", id, { version })),
      Effect.catchTags({ PackageRefused: asInvalid, PluginNotFound: asConflict }),
    ),
  remove: ({ params: { plugin }, query }) =>
    remove(plugin, query).pipe(
      Effect.andThen(audit("plugin.remove", plugin, query)),
      Effect.as({ id: plugin }),
      Effect.catchTag("PluginNotFound", asNotFound),
    ),
  enable: ({ params }) => switchPlugin(params.plugin, true),
  disable: ({ params }) => switchPlugin(params.plugin, false),
  enableJob: ({ params }) => switchJob(params.plugin, params.job, true),
  disableJob: ({ params }) => switchJob(params.plugin, params.job, false),
  run: ({ params: { plugin, job }, query }) =>
    runNow(plugin, job, query).pipe(
      Effect.tap(audit("plugin.run", keyOf(plugin, job))),
      Effect.catchTag(["PluginNotFound", "ScheduleNotFound"], asNotFound),
      Effect.catchTag(["PluginInactive", "ScheduleBusy", "InvalidSchedule", "InvalidJob", "LookupFailed"], asConflict),
      Rights.unlimited,
    ),
  runs: ({ params, query }) =>
    listRuns(params.plugin, params.job, query.limit).pipe(
      Effect.catchTag("PluginNotFound", asNotFound),
      Rights.unlimited,
    ),
  wait: ({ params }) =>
    outliveRequest(waitForRun(params.plugin, params.job, params.id)).pipe(
      Effect.catchTags({ PluginNotFound: asNotFound, RunNotStarted: asConflict }),
      Rights.unlimited,
    ),
})
