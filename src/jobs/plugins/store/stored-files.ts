import { Effect } from "effect"
import type { FileStore } from "../context/files.ts"
import type { FileInfo } from "../shared/contract.ts"
import type { RunDatabase } from "../db/run-database.ts"
import { plainSql } from "./plugins.ts"

/** A plugin's files, kept in the database so that every instance has them. */
export const storedFiles = Effect.fnUntraced(function* (plugin: string, call: RunDatabase["call"]) {
  const sql = yield* plainSql
  const first = async <A, E>(rows: Effect.Effect<ReadonlyArray<A>, E>) => (await call(rows))[0]
  const own = (id: string) => sql`id = ${id}::uuid and plugin = ${plugin}`
  const info = sql`
    id::text, original_name as "originalName", mime_type as "mimeType", length(content) as size, sha256, ref,
    null as "createdBy", created_at as "createdAt", created_at as "claimedAt"`
  const store: FileStore = {
    put: async (file, content) => {
      const saved = await first(sql<FileInfo>`
        insert into cronqueue_plugins.stored_file (id, plugin, original_name, mime_type, sha256, ref, created_at, content)
        values (${file.id}::uuid, ${plugin}, ${file.originalName}, ${file.mimeType}, ${file.sha256}, ${file.ref},
          cronqueue.now(), ${content})
        returning ${info}`)
      return saved as FileInfo
    },
    info: (id) => first(sql<FileInfo>`select ${info} from cronqueue_plugins.stored_file where ${own(id)}`),
    content: async (id) =>
      (await first(sql<{ content: Uint8Array }>`select content from cronqueue_plugins.stored_file where ${own(id)}`))
        ?.content,
    setRef: (id, ref) =>
      first(sql<FileInfo>`update cronqueue_plugins.stored_file set ref = ${ref} where ${own(id)} returning ${info}`),
    remove: (id) => call(Effect.asVoid(sql`delete from cronqueue_plugins.stored_file where ${own(id)}`)),
  }
  return store
})

export const deleteStoredFiles = (plugin: string) =>
  Effect.flatMap(plainSql, (sql) => sql`delete from cronqueue_plugins.stored_file where plugin = ${plugin}`)
