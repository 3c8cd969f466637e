import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { PluginNotFound } from "../shared/errors.ts"
import type { Package } from "../package/check.ts"
import type { Manifest } from "../package/manifest.ts"
import { digestOf, type PackageFiles } from "../package/read.ts"

/** The host's client, so that plugins' SQL joins its transactions, with none of its name transforms. */
export const plainSql = SqlClient.SqlClient.useSync((sql) => sql.withoutTransforms())

export interface InstalledPlugin {
  readonly id: string
  readonly manifest: Manifest
  readonly digest: string
  readonly active: boolean
  /** Otherwise a schema of its name is someone else's. */
  readonly ownsSchema: boolean
  readonly updatedAt: Date
}

export const installedPlugins = Effect.flatMap(
  plainSql,
  (sql) => sql<InstalledPlugin>`
    select id, manifest, digest, active, owns_schema as "ownsSchema", updated_at as "updatedAt"
    from cronqueue_plugins.plugin order by id`,
)

export const findPlugin = Effect.fnUntraced(function* (id: string) {
  const all = yield* installedPlugins
  const found = all.find((plugin) => plugin.id === id)
  return found ?? (yield* new PluginNotFound({ plugin: id, known: all.map((plugin) => plugin.id) }))
})

export const findJob = Effect.fnUntraced(function* (pluginId: string, jobId: string) {
  const plugin = yield* findPlugin(pluginId)
  const jobs = plugin.manifest.scheduledJobs
  const job = jobs.find(({ id }) => id === jobId)
  if (job !== undefined) return { plugin, job }
  return yield* new PluginNotFound({ plugin: pluginId, job: jobId, known: jobs.map(({ id }) => id) })
})

/** Makes installs and removals take turns, until the open transaction ends. */
export const lockPlugins = Effect.flatMap(
  plainSql,
  (sql) => sql`lock table cronqueue_plugins.plugin in share row exclusive mode`,
)

/** Stores a package in place of its last version, and drops the logs of the jobs that it no longer has. */
export const savePackage = Effect.fnUntraced(function* ({ manifest, files }: Package) {
  const sql = yield* plainSql
  yield* sql`
    insert into cronqueue_plugins.plugin as earlier (id, manifest, digest, owns_schema, updated_at)
    values (${manifest.id}, ${JSON.stringify(manifest)}::text::json, ${digestOf(files)},
      ${manifest.permissions.includes("database")}, cronqueue.now())
    on conflict (id) do update set manifest = excluded.manifest, digest = excluded.digest,
      owns_schema = earlier.owns_schema or excluded.owns_schema, updated_at = excluded.updated_at`
  yield* sql`delete from cronqueue_plugins.package_file where plugin = ${manifest.id}`
  for (const [path, content] of files) {
    yield* sql`insert into cronqueue_plugins.package_file values (${manifest.id}, ${path}, ${content})`
  }
  const jobs = JSON.stringify(manifest.scheduledJobs.map(({ id }) => id))
  const ofRemovedJobs = sql`plugin = ${manifest.id} and not ${jobs}::text::jsonb ? job`
  yield* sql`delete from cronqueue_plugins.run where ${ofRemovedJobs}`
  yield* sql`delete from cronqueue_plugins.skip where ${ofRemovedJobs}`
})

/** The files of one revision. There are none once an update has replaced it. */
export const filesOf = Effect.fnUntraced(function* (digest: string) {
  const sql = yield* plainSql
  const rows = yield* sql<{ path: string; content: Uint8Array }>`
    select path, content from cronqueue_plugins.package_file f join cronqueue_plugins.plugin p on p.id = f.plugin
    where p.digest = ${digest}`
  return new Map(rows.map(({ path, content }) => [path, content])) as PackageFiles
})

export const setActive = (id: string, active: boolean) =>
  Effect.flatMap(plainSql, (sql) => sql`update cronqueue_plugins.plugin set active = ${active} where id = ${id}`)

export const deletePlugin = (id: string) =>
  Effect.flatMap(plainSql, (sql) => sql`delete from cronqueue_plugins.plugin where id = ${id}`)
