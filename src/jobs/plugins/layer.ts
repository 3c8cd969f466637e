import { Effect, Layer, Record } from "effect"
import { Jobs, Migrations, Source, Step } from "../../index.ts"
import { jobTypeName, keyOf, pluginJobType, sourceName } from "./shared/job-type.ts"
import { makeHandler } from "./run/handler.ts"
import { recordAllSkips, settleInterrupted } from "./run/runs.ts"
import { type Settings, settings } from "./shared/settings.ts"
import { installedPlugins } from "./store/plugins.ts"
import { pruneRuns } from "./store/runs.ts"
import { pruneSkips } from "./store/skips.ts"
import { pluginMigrations } from "./store/tables.ts"

/** A manifest may hold any text, and an entry whose description cannot be stored would never be scheduled. */
const fitted = (description = "") => description.slice(0, 1000).toWellFormed().replaceAll("\0", "")

const entries = (defaults: Settings) =>
  Effect.map(installedPlugins, (plugins) =>
    plugins.flatMap(({ id, active, manifest }) =>
      manifest.scheduledJobs.map((job) => ({
        key: keyOf(id, job.id),
        payload: { job: keyOf(id, job.id) },
        cron: job.schedule,
        zone: job.timezone ?? defaults.zone,
        catchUp: job.catchUp ?? "once",
        backfill: false,
        grace: defaults.missedGraceSeconds * 1000,
        active: defaults.enabled && active && manifest.permissions.includes("scheduler"),
        description:
          typeof job.description === "object" ? Record.map(job.description, fitted) : fitted(job.description),
      })),
    ),
  )

const tidyUp = ({ retentionDays }: Settings) =>
  Effect.all([
    settleInterrupted,
    recordAllSkips,
    pruneRuns(retentionDays),
    pruneSkips(retentionDays),
    Jobs.deleteRuns({ type: jobTypeName, olderThan: `${retentionDays} days` }),
  ])

/** Installed plugins as one source, with one handler for all their jobs. */
export const pluginsLayer = Layer.unwrap(
  Effect.gen(function* () {
    const defaults = yield* settings
    const PluginJob = pluginJobType(defaults)
    return Layer.mergeAll(
      PluginJob.toLayer(yield* makeHandler(defaults), { fallback: true }),
      Source.make(sourceName, PluginJob, entries(defaults), { whileInactive: "catchUp", whenMissing: "delete" }),
      Step.make("plugin runs", { every: "hour" }, tidyUp(defaults)),
    )
  }),
).pipe(Layer.provide(Migrations.layer(pluginMigrations)))
