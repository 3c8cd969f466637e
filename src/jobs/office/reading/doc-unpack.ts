import { Effect, Option } from "effect"
import type { Run } from "../../../index.ts"
import { addDocument } from "../documents/add.ts"
import { maxDocumentBytes } from "../documents/api.ts"
import { DocUnpack, minutesFor } from "../documents/jobs.ts"
import type { DocumentFile } from "../documents/store.ts"
import { officeSql } from "../shared/sql.ts"
import { type Entry, openerOf } from "./containers.ts"
import { closedContainer, damaged, filesLeftOut, type LeftOut, nestedTooDeep, unpacksTooFar } from "./notes.ts"
import { broken, type Reading, readingHandler } from "./reading.ts"

/** For all that comes out of one upload or attachment, at any depth. */
const limits = { files: 1000, megabytes: 250, depth: 4 }

/** What the other archives of the same upload have left of the limits. */
const roomFor = Effect.fnUntraced(function* ({ id, root }: DocumentFile) {
  const sql = yield* officeSql
  // Its own files are left out, since a run that was cut off has stored some of them.
  const [used] = yield* sql<{ files: number; bytes: number }>`
    select count(*)::integer as files, coalesce(sum(bytes), 0)::float8 as bytes from office.document
    where root_id = ${root}::bigint and root_id <> ${id}::bigint and parent_id is distinct from ${id}::bigint`
  return { files: limits.files - (used?.files ?? 0), bytes: limits.megabytes * 1024 ** 2 - (used?.bytes ?? 0) }
})

/** Stores one file, or says why it cannot. */
const storeEntry = Effect.fnUntraced(function* (parent: DocumentFile, { name, bytes, encrypted, read }: Entry) {
  if (encrypted) return "encrypted"
  if (bytes > maxDocumentBytes) return "tooLarge"
  const content = yield* Effect.option(Effect.tryPromise(read))
  if (Option.isNone(content)) return "damaged"
  yield* addDocument({ name, content: content.value, company: parent.company, mail: parent.mail, parent })
  return "stored"
})

const unpack = Effect.fnUntraced(function* (file: DocumentFile, run: Run) {
  const open = openerOf(file)
  if (open === undefined) return { state: "none", note: closedContainer, failed: true } satisfies Reading
  if (file.depth >= limits.depth) return broken(nestedTooDeep(limits.depth))
  const room = yield* roomFor(file)
  const contents = yield* Effect.option(Effect.tryPromise(() => open(file.content, room.files)))
  if (Option.isNone(contents)) return broken(damaged)

  const { entries: listed, text } = contents.value
  const entries = listed.filter(({ bytes }) => bytes > 0)
  if (listed.length > room.files || entries.reduce((sum, { bytes }) => sum + bytes, 0) > room.bytes) {
    return broken(unpacksTooFar(limits))
  }
  const leftOut: Array<LeftOut> = []
  for (const [done, entry] of entries.entries()) {
    run.progress({ done, total: entries.length })
    const outcome = yield* storeEntry(file, entry)
    if (outcome !== "stored") leftOut.push({ name: entry.name, fault: outcome })
  }
  const unpacked = { files: entries.length - leftOut.length, text }
  if (leftOut.length === 0) return { ...unpacked, state: text ? "extracted" : "none" } satisfies Reading
  const state = leftOut.every(({ fault }) => fault === "encrypted") ? "encrypted" : "broken"
  return { ...unpacked, state, note: filesLeftOut(leftOut), failed: true } satisfies Reading
})

export const DocUnpackLive = DocUnpack.toLayer(readingHandler(minutesFor.unpacking, unpack), { fallback: true })
