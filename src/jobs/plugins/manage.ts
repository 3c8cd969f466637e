import { Effect, Result } from "effect"
import { Schedules, Source, Timing } from "../../index.ts"
import { authWarnings } from "./db/auth-tables.ts"
import { dropSchema, migrate } from "./db/plugin-schema.ts"
import { PackageRefused } from "./shared/errors.ts"
import { keyOf, sourceName } from "./shared/job-type.ts"
import { checkPackage } from "./package/check.ts"
import { examineCode } from "./code/examine.ts"
import { isNewer, type ScheduledJob } from "./package/manifest.ts"
import type { PackageFiles } from "./package/read.ts"
import { findSchedule, runsOf, settleInterrupted } from "./run/runs.ts"
import { settings } from "./shared/settings.ts"
import * as Store from "./store/plugins.ts"
import { deleteStoredFiles } from "./store/stored-files.ts"
import type { Installation, Plugin, PluginJob } from "./shared/views.ts"

/** The change is already committed, and the source is read again within a minute, so a failure here only delays it. */
const syncSchedules = Effect.ignore(Source.sync(sourceName), { log: "Warn" })

const viewJob = Effect.fnUntraced(function* (pluginId: string, job: ScheduledJob) {
  const defaults = yield* Effect.orDie(settings)
  const timing = { cron: job.schedule, zone: job.timezone ?? defaults.zone }
  const parsed = Result.getOrElse(Timing.parse(timing), () => timing)
  const schedule = yield* findSchedule(pluginId, job.id)
  const [last] = yield* runsOf(pluginId, job.id, schedule, 1)
  return {
    ...timing,
    id: job.id,
    description: job.description ?? null,
    words: { en: Timing.describe(parsed, "en"), hu: Timing.describe(parsed, "hu") },
    catchUp: job.catchUp ?? "once",
    timeoutSeconds: job.timeoutSeconds ?? defaults.timeoutSeconds,
    enabled: !schedule?.paused,
    scheduleId: schedule?.id ?? null,
    nextAt: schedule?.state === "active" ? schedule.nextAt : null,
    lastRunAt: last?.startedAt ?? last?.scheduledFor ?? null,
    lastStatus: last?.status ?? null,
  } satisfies PluginJob
})

const view = Effect.fnUntraced(function* ({ id, active, updatedAt, manifest }: Store.InstalledPlugin) {
  const { name, description, version, permissions, scheduledJobs } = manifest
  const jobs = yield* Effect.forEach(scheduledJobs, (job) => viewJob(id, job))
  const plugin: Plugin = { id, name, description, version, active, permissions, updatedAt, jobs }
  return plugin
})

const show = (id: string) => Effect.flatMap(Store.findPlugin(id), view)

export const list = settleInterrupted.pipe(Effect.andThen(Store.installedPlugins), Effect.flatMap(Effect.forEach(view)))

export const installFiles = Effect.fnUntraced(function* (files: PackageFiles) {
  const pkg = yield* checkPackage(files)
  const codeWarnings = yield* examineCode(pkg)
  const { id, version } = pkg.manifest
  let previousVersion: string | null = null
  const requireNewer = Effect.gen(function* () {
    yield* Store.lockPlugins
    previousVersion = (yield* Store.installedPlugins).find((plugin) => plugin.id === id)?.manifest.version ?? null
    if (previousVersion === null || isNewer(version, previousVersion)) return
    return yield* PackageRefused.at(
      "version",
      `an update needs a version above the installed ${previousVersion}, not ${version}.`,
    )
  })
  const migrations = yield* migrate(pkg, { first: requireNewer, last: Store.savePackage(pkg) })
  yield* syncSchedules
  const warnings = [...pkg.warnings, ...codeWarnings, ...(yield* authWarnings(pkg))]
  const installation: Installation = Object.assign(yield* show(id), { previousVersion, migrations, warnings })
  return installation
})

export const setActive = Effect.fnUntraced(function* (id: string, active: boolean) {
  yield* Store.findPlugin(id)
  yield* Store.setActive(id, active)
  yield* syncSchedules
  return yield* show(id)
})

export const setJobEnabled = Effect.fnUntraced(function* (id: string, job: string, enabled: boolean) {
  yield* Store.findJob(id, job)
  yield* (enabled ? Schedules.resume : Schedules.pause)({ source: sourceName, key: keyOf(id, job) })
  return yield* show(id)
})

export const remove = Effect.fnUntraced(function* (
  id: string,
  options: { readonly keepData?: boolean | undefined } = {},
) {
  const sql = yield* Store.plainSql
  yield* sql.withTransaction(
    Effect.gen(function* () {
      yield* Store.lockPlugins
      const { ownsSchema } = yield* Store.findPlugin(id)
      yield* Store.deletePlugin(id)
      if (options.keepData) return
      if (ownsSchema) yield* dropSchema(id)
      yield* deleteStoredFiles(id)
    }),
  )
  yield* syncSchedules
})
