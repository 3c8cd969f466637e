import { Effect } from "effect"
import * as Manage from "./manage.ts"
import { checkPackage } from "./package/check.ts"
import { examineCode } from "./code/examine.ts"
import { readArchive, readPath } from "./package/read.ts"
import * as Runs from "./run/runs.ts"

const read = (source: string | Uint8Array) => (typeof source === "string" ? readPath(source) : readArchive(source))

/**
 * Installs or updates the plugin in a folder, an archive's path or an archive's bytes.
 *
 * Its code runs unsandboxed, with the engine's rights. A package that is refused changes nothing.
 */
export const install = (source: string | Uint8Array) => Effect.flatMap(read(source), Manage.installFiles)

/** Checks a package as installing would, with no database. Gives what is in it, and its warnings. */
export const check = Effect.fnUntraced(function* (source: string | Uint8Array) {
  const pkg = yield* checkPackage(yield* read(source))
  const { id, version, scheduledJobs: jobs } = pkg.manifest
  const warnings = [...pkg.warnings, ...(yield* examineCode(pkg))]
  return { id, version, jobs, migrationCount: pkg.migrations.length, templateCount: pkg.templates.size, warnings }
})

/** Every installed plugin, with its jobs' schedules and last runs. */
export const list = Manage.list

/** Activates a plugin. Each job's `catchUp` applies to the slots that it missed. */
export const enable = (plugin: string) => Manage.setActive(plugin, true)

/** Deactivates a plugin: none of its jobs run. */
export const disable = (plugin: string) => Manage.setActive(plugin, false)

/** Turns a job on from its next slot, with no catching up, and clears its failure count. */
export const enableJob = (plugin: string, job: string) => Manage.setJobEnabled(plugin, job, true)

/** Turns a job off. The choice outlasts updates, and the job can still be run by hand. */
export const disableJob = (plugin: string, job: string) => Manage.setJobEnabled(plugin, job, false)

/** Removes a plugin with its jobs and logs and, unless `keepData` is set, its schema and stored files. */
export const remove = Manage.remove

/** Queues a manual run and gives its id. `user` becomes `ctx.triggeredBy`. Refused while a run is unfinished. */
export const runNow = Runs.runNow

/** A job's latest runs, newest first, with their logs: 20 unless `limit` says otherwise. */
export const runs = (plugin: string, job: string, { limit }: { readonly limit?: number | undefined } = {}) =>
  Runs.listRuns(plugin, job, limit)
