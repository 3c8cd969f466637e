import { Effect } from "effect"
import type { SqlClient, Statement } from "effect/sql"
import { Cronqueue } from "../cronqueue.ts"
import { JsonReader, withParsed } from "../database/json-reader.ts"
import { numbers } from "../database/values.ts"
import * as Rights from "../rights.ts"
import { finishedColumns, isLastWord, readyIn, shownState, summaryColumns, unfinishedColumns } from "./job-rows.ts"
import { plannedAfresh } from "./planner.ts"
import { hasWords } from "../database/search.ts"
import { finishedStates, type JobFilter, type JobState, type JobSummary, unfinishedStates } from "./views/jobs.ts"
import { type Page, rowsForPage, toPage } from "./views/page.ts"

type Sql = SqlClient.SqlClient

/** Which jobs, and which page of them. */
export interface JobQuery extends JobFilter {
  /** Default 50. */
  readonly limit?: number | undefined
  /** The `nextCursor` of the page before. */
  readonly cursor?: string | undefined
  /** Gives null for a payload over 1 KB. */
  readonly brief?: boolean | undefined
  /** Ends a page early, once its payloads come to this many bytes. @internal */
  readonly mostBytes?: number | undefined
}

/** A search looks through this many jobs for each page, since no index covers the text. */
const searchedPerPage = 10_000
/** How many of the newest unfinished jobs are tried before the indexes are. */
const triedFirst = 20_000

const beforeCursor = (sql: Sql, { cursor }: JobQuery) =>
  cursor === undefined ? sql`true` : sql`id < ${cursor}::bigint`

/** A query, with the condition that keeps it to its caller's tenants. */
type CallersQuery = JobQuery & { readonly ofCaller: Statement.Fragment }

const matching = (sql: Sql, query: CallersQuery) =>
  sql.and([
    query.ofCaller,
    beforeCursor(sql, query),
    ...(query.type === undefined ? [] : [sql`type = ${query.type}`]),
    ...(query.tenant === undefined ? [] : [sql`tenant = ${query.tenant} and tenant <> ''`]),
    ...(query.batch === undefined ? [] : [sql`batch_id = ${query.batch}::bigint`]),
    ...(query.schedule === undefined ? [] : [sql`schedule_id = ${query.schedule}::bigint`]),
    ...(query.parent === undefined ? [] : [sql`parent_id = ${query.parent}::bigint`]),
  ])

// States go in as literals, which lets the planner use the partial indexes. They come from the fixed lists.
const inStates = (sql: Sql, column: string, states: ReadonlyArray<JobState>) =>
  sql.literal(`${column} in (${states.map((state) => `'${state}'`).join(", ")})`)

const idsOf = (rows: ReadonlyArray<{ id: number }>) => rows.map((row) => row.id)

/** One tenant's claimable jobs. Their index starts with type, band and priority, so this hops from each of those to the next. */
const claimableOfTenant = (sql: Sql, query: CallersQuery) => {
  const jobs = sql.literal(`from cronqueue.job where ${readyIn.claimable}`)
  return sql`(
    with recursive level as (
      (select type, band, priority ${jobs} order by type, band, priority limit 1)
      union all
      select following.* from level, lateral (
        select type, band, priority ${jobs} and (type, band, priority) > (level.type, level.band, level.priority)
        order by type, band, priority limit 1) following
    )
    select found.id from level, lateral (
      select id ${jobs} and type = level.type and band = level.band and priority = level.priority and ${matching(sql, query)}
      offset 0) found)`
}

/** One condition for each index that has jobs in this state. */
const conditionsOf = (state: (typeof unfinishedStates)[number]) => {
  if (state === "blocked") return ["hold = 'blocked'"]
  return state === "ready" ? [readyIn.claimable, readyIn.rescued, "hold <> 'blocked'"] : [`state = '${state}'`]
}

/**
 * The job table has only the indexes that running jobs needs. So a filter that many jobs pass is answered from the
 * newest rows, and one that few pass from each state's own index.
 */
const unfinishedIds = Effect.fnUntraced(function* (query: CallersQuery, wanted: number) {
  const { sql } = yield* Cronqueue
  const states = unfinishedStates.filter((state) => (query.state ?? state) === state)
  if (states.length === 0) return []
  const amongNewest = yield* sql<{ id: number }>`
    select id::float8 from (
      select id, ${sql.literal(shownState)} as state, type, tenant, batch_id, schedule_id, parent_id from cronqueue.job
      where ${beforeCursor(sql, query)} order by id desc limit ${Math.max(triedFirst, wanted)}
    ) j where ${inStates(sql, "state", states)} and ${matching(sql, query)} order by j.id desc limit ${wanted}`
  if (amongNewest.length === wanted) return idsOf(amongNewest)

  const hasOwnIndex = (query.batch ?? query.schedule ?? query.parent) !== undefined
  const conditions = states.flatMap(conditionsOf)
  const found = yield* Effect.forEach(conditions, (condition) => {
    const all =
      condition === readyIn.claimable && query.tenant !== undefined && !hasOwnIndex
        ? claimableOfTenant(sql, query)
        : sql`select id from cronqueue.job where ${sql.literal(condition)} and ${matching(sql, query)} offset 0`
    return sql<{ id: number }>`select id::float8 from (${all}) j order by j.id desc limit ${wanted}`
  })
  return idsOf(found.flat())
})

const finishedIds = Effect.fnUntraced(function* (query: CallersQuery, wanted: number) {
  const { sql } = yield* Cronqueue
  const states = finishedStates.filter((state) => (query.state ?? state) === state)
  if (states.length === 0) return []
  return idsOf(
    yield* sql<{ id: number }>`
      select id::float8 from cronqueue.history h
      where ${inStates(sql, "outcome", states)} and ${matching(sql, query)} and ${isLastWord(sql)}
      order by h.id desc limit ${wanted}`,
  )
})

const newestIds = Effect.fnUntraced(function* (asked: JobQuery, wanted: number) {
  const query = { ...asked, ofCaller: yield* Rights.filter("tenant") }
  // In this order, a job that ends between the two is found twice rather than not at all.
  const ids = [...(yield* unfinishedIds(query, wanted)), ...(yield* finishedIds(query, wanted))]
  return [...new Set(ids)].toSorted((a, b) => b - a).slice(0, wanted)
})

/** The jobs with these ids, as they are now. */
export const jobsWithIds = (sql: Sql, ids: ReadonlyArray<number>) => sql`(
  select found.* from unnest(${numbers(ids)}) wanted(id), lateral (
    select ${unfinishedColumns(sql)} from cronqueue.job j where j.id = wanted.id
    union all
    (select ${finishedColumns(sql)} from cronqueue.history h where h.id = wanted.id order by h.run desc limit 1)
    limit 1) found
) job`

const searchedText = (sql: Sql) => sql`concat_ws(' ', cronqueue.payload_of(id, payload)::text, unique_key, tenant,
  cronqueue.name_of_tenant(tenant), details #>> '{error,message}', details #>> '{error,localized,hu}')`

/** Leaves out the ids of jobs that the caller may not see. */
export const callersJobIds = Effect.fnUntraced(function* (ids: ReadonlyArray<number>) {
  const { sql } = yield* Cronqueue
  if (ids.length === 0 || (yield* Rights.allows(null))) return ids
  return idsOf(
    yield* sql<{ id: number }>`select id::float8 from ${jobsWithIds(sql, ids)} where ${yield* Rights.filter("tenant")}`,
  )
})

/** One page of the ids of matching jobs, newest first. */
export const listJobIds = Effect.fnUntraced(function* (query: JobQuery) {
  const { sql } = yield* Cronqueue
  const wanted = rowsForPage(query)
  if (query.search === undefined) return toPage(yield* newestIds(query, wanted), query, String)
  const searched = yield* newestIds(query, searchedPerPage)
  const hits = yield* sql<{ id: number }>`
    select id::float8 from ${jobsWithIds(sql, searched)}
    where ${hasWords(sql, searchedText(sql), query.search)}
    order by job.id desc limit ${wanted}`
  const page = toPage(idsOf(hits), query, String)
  const unsearched = searched.length === searchedPerPage ? String(searched.at(-1)) : null
  return { ...page, nextCursor: page.nextCursor ?? unsearched }
}, plannedAfresh)

/** Shortens a page of ids to the jobs whose payloads fit. Small payloads are not counted: a page of them always does. */
const withinBytes = Effect.fnUntraced(function* (page: Page<number>, mostBytes: number) {
  const { sql } = yield* Cronqueue
  const [past] = yield* sql<{ id: number }>`
    select id::float8 from (
      select id, sum(bytes) over (order by id desc) as total from unnest(${numbers(page.items)}) wanted(id),
        lateral (select octet_length(body) as bytes from cronqueue.large_payload where job_id = wanted.id offset 0) found
    ) sized where total > ${mostBytes}::bigint order by sized.id desc limit 1`
  if (past === undefined) return page
  const items = page.items.filter((id) => id >= past.id)
  return items.length === page.items.length ? page : { items, nextCursor: String(past.id) }
})

/** Unfinished and finished jobs that match, newest first, a page at a time. */
export const listJobs = Effect.fnUntraced(function* (query: JobQuery = {}) {
  const { sql } = yield* Cronqueue
  const whole = yield* listJobIds(query)
  const { items: ids, nextCursor } =
    query.mostBytes === undefined || query.brief ? whole : yield* withinBytes(whole, query.mostBytes)
  const read = yield* JsonReader
  const rows = yield* sql<JobSummary>`
    select ${summaryColumns(sql, query.brief)} from ${jobsWithIds(sql, ids)} order by job.id desc`
  const jobs = rows.map((row) => withParsed(row, read, "payload"))
  const page: Page<JobSummary> = { items: jobs.filter((job) => (query.state ?? job.state) === job.state), nextCursor }
  return page
})
