import { createHash, randomBytes } from "node:crypto"
import { Data, Effect } from "effect"
import { Engine, Notifications, Rights } from "../../../index.ts"
import { addDocument } from "../documents/add.ts"
import { officeSql } from "../shared/sql.ts"
import { type Saying, saying } from "../shared/words.ts"
import { linkLimits, type UploadLink } from "./api.ts"

/** There is no such link, or it takes nothing more. */
export class LinkNotOpen extends Data.TaggedError("LinkNotOpen")<Saying> {}

// The same words for a link that never existed, so that a guess learns nothing.
const notOpen = () =>
  new LinkNotOpen(
    saying({
      en: "This link has expired or is not valid. Ask your bookkeeper for a new one.",
      hu: "Ez a link lejárt vagy érvénytelen. Kérjen újat a könyvelőjétől.",
    }),
  )

const full = () =>
  new LinkNotOpen(
    saying({
      en: `This link has reached its limit of ${linkLimits.files} files or ${linkLimits.megabytes} MB. Ask your bookkeeper for a new one.`,
      hu: `Ez a link betelt (${linkLimits.files} fájl vagy ${linkLimits.megabytes} MB). Kérjen újat a könyvelőjétől.`,
    }),
  )

/** It does not wait for `expire_shares`, which a host may have replaced or paused. */
const isOpen = "(token_hash is not null and expires_at > cronqueue.now())"
const columns = `id::float8, company_id as company, created_at as "createdAt", expires_at as "expiresAt", files,
  ${isOpen} as open`

const hashOf = (token: string) => createHash("sha256").update(token).digest("hex")

export const addLink = Effect.fnUntraced(function* (company: string, days: number) {
  const sql = yield* officeSql
  const token = randomBytes(24).toString("base64url")
  const [link] = yield* sql<UploadLink>`
    insert into office.upload_link (company_id, token_hash, expires_at)
    values (${company}, ${hashOf(token)}, cronqueue.now() + ${days}::integer * interval '24 hours')
    returning ${sql.literal(columns)}`
  // In the fragment, the token reaches no proxy's log.
  return link ? { ...link, token, fragment: `#/hand-in/${token}` } : yield* Effect.die("an insert gave no row")
})

export const listLinks = Effect.fnUntraced(function* (
  company: string | undefined,
  before: number | null,
  limit: number,
) {
  const sql = yield* officeSql
  return yield* sql<UploadLink>`
    select ${sql.literal(columns)} from office.upload_link as link
    where ${company === undefined ? yield* Rights.filter("company_id") : sql`company_id = ${company}`}
      and coalesce(id < ${before}::bigint, true)
    order by link.id desc limit ${limit}`
})

export const closeLink = Effect.fnUntraced(function* (id: number) {
  const sql = yield* officeSql
  const [link] = yield* sql<UploadLink>`
    update office.upload_link set token_hash = null, expires_at = least(expires_at, cronqueue.now())
    where id = ${id}::bigint and ${yield* Rights.filter("company_id")} returning ${sql.literal(columns)}`
  return (
    link ?? (yield* new LinkNotOpen(saying({ en: `There is no upload link ${id}.`, hu: "Nincs ilyen feltöltő link." })))
  )
})

/** Forgets the tokens of the links whose time is up, and says how many there were. */
export const closeExpiredLinks = Effect.flatMap(
  officeSql,
  (sql) => sql`
    update office.upload_link set token_hash = null
    where token_hash is not null and expires_at <= cronqueue.now() returning 1`,
).pipe(Effect.map((closed) => closed.length))

export const hasLinksToClose = Effect.flatMap(
  officeSql,
  (sql) => sql`select 1 from office.upload_link where token_hash is not null limit 1`,
).pipe(Effect.map((rows) => rows.length > 0))

export const openLink = Effect.fnUntraced(function* (token: string) {
  const sql = yield* officeSql
  const [link] = yield* sql<UploadLink>`
    select ${sql.literal(columns)} from office.upload_link where token_hash = ${hashOf(token)} and ${sql.literal(isOpen)}`
  return link ?? (yield* notOpen())
})

const tellBookkeepers = Effect.fnUntraced(function* (company: string, name: string) {
  yield* Notifications.send({
    kind: "documents.handed_in",
    level: "info",
    tenant: company,
    title: { en: `${name} has handed papers in`, hu: `${name} iratokat adott le` },
    message: { en: "They are under Documents.", hu: "A Dokumentumok között találja őket." },
    once: { topic: `hand_in/${company}`, cause: (yield* Engine.now).toISOString().slice(0, 10) },
  })
})

/** Stores a file for a link's company. The link is looked at again, since it may have closed while the file arrived. */
export const handIn = Effect.fnUntraced(function* (token: string, name: string, content: Uint8Array) {
  const sql = yield* officeSql
  yield* sql.withTransaction(
    Effect.gen(function* () {
      const [link] = yield* sql<{ company: string; name: string; fits: boolean }>`
        update office.upload_link set files = files + 1, bytes = bytes + ${content.length}
        where token_hash = ${hashOf(token)} and ${sql.literal(isOpen)}
        returning company_id as company, (select name from office.company where id = company_id),
          files <= ${linkLimits.files} and bytes <= ${linkLimits.megabytes * 1024 ** 2} as fits`
      if (link === undefined) return yield* notOpen()
      if (!link.fits) return yield* full()
      const { duplicate } = yield* Rights.only([link.company])(addDocument({ company: link.company, name, content }))
      if (!duplicate) yield* tellBookkeepers(link.company, link.name)
    }),
  )
})
