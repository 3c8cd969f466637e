import { Effect, Exit, Struct } from "effect"
import type { Statement } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import { nameProblem } from "../../domain/job-request.ts"
import { ExecutionNotFound } from "../../domain/workflows.ts"
import { Cronqueue } from "../cronqueue.ts"
import { idRange, type Page, toPage } from "../operations/views/page.ts"
import type { Why } from "../operations/views/why.ts"
import { whyJob } from "../operations/why.ts"
import { whyExecutionEnded } from "../operations/why-execution.ts"
import * as Rights from "../rights.ts"
import { failureText, readExit } from "./exits.ts"
import type { ExecutionDetail, ExecutionQuery, ExecutionStep, ExecutionSummary } from "./views.ts"

type Row = Omit<ExecutionSummary, "waitingFor"> & {
  readonly seq: number
  readonly waitingFor: ReadonlyArray<Pick<ExecutionStep, "kind" | "name"> & { readonly dueAt: string | null }>
}

const selectSummaries = Effect.fnUntraced(function* (where: Statement.Fragment, limit: number) {
  const { sql } = yield* Cronqueue
  return yield* sql<Row>`
      select e.seq::float8 as seq, id, workflow, nullif(tenant, '') as tenant, state = 'halted' as halted, error,
        case state when 'halted' then 'failed' else state end as state, job_id::float8 as "jobId",
        cancelled_at is not null and exit is null as "cancelRequested", created_at as "createdAt", finished_at as "finishedAt",
        (select id from cronqueue.execution where seq = e.parent) as "parentId", left(payload::text, 200) as "payloadPreview",
        (select coalesce(jsonb_agg(jsonb_build_object('kind', kind, 'name', name, 'dueAt', due_at)), '[]') from (
          select kind, name, due_at from cronqueue.execution_step
          where e.state = 'waiting' and execution = e.seq and key = any(e.awaiting) and exit is null
          order by seq limit 20) awaited) as "waitingFor"
      from cronqueue.execution e where state not in ('expected', 'duplicate') and ${where}
        and ${yield* Rights.filter("e.tenant")}
      order by e.seq desc limit ${limit}`
})

const toSummary = (row: Row) => ({
  ...Struct.omit(row, ["seq"]),
  waitingFor: row.waitingFor.map((step) => ({ ...step, dueAt: step.dueAt === null ? null : new Date(step.dueAt) })),
})

export const readSummary = Effect.fnUntraced(function* (id: string) {
  const { sql } = yield* Cronqueue
  const [row] = nameProblem(id) ? [] : yield* selectSummaries(sql`e.seq = (select cronqueue.find_execution(${id}))`, 1)
  return row === undefined ? yield* new ExecutionNotFound({ id }) : toSummary(row)
})

/** A search looks through this many executions for each page, since no index covers the text. */
const searchedPerPage = 10_000

/** A page of executions, newest first. */
export const list = Effect.fnUntraced(function* (
  query: ExecutionQuery = {},
): Effect.fn.Return<Page<ExecutionSummary>, SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const { workflow, state, tenant, job, search } = query
  const { before, limit } = idRange(query)
  const conditions = [
    yield* Rights.filter("e.tenant"),
    before !== undefined && sql`e.seq < ${before}::bigint`,
    workflow !== undefined && sql`workflow = ${workflow}`,
    state !== undefined && (state === "failed" ? sql`state in ('failed', 'halted')` : sql`state = ${state}`),
    tenant !== undefined && sql`tenant = ${tenant} and tenant <> ''`,
    job !== undefined && sql`job_id = ${job}::bigint`,
  ].filter((condition) => condition !== false)
  let lastSearched: string | null = null
  if (search !== undefined) {
    const [last] = yield* sql<{ seq: string }>`
      select e.seq::text as seq from cronqueue.execution e where ${sql.and(conditions)}
      order by e.seq desc offset ${searchedPerPage - 1} limit 1`
    lastSearched = last?.seq ?? null
    conditions.push(
      sql`e.seq >= ${lastSearched ?? "0"}::bigint`,
      sql`strpos(lower(concat_ws(' ', id, payload::text, error) collate "default"), lower(${search}::text)) > 0`,
    )
  }
  const page = toPage(yield* selectSummaries(sql.and(conditions), limit), query, ({ seq }) => seq)
  return { items: page.items.map(toSummary), nextCursor: page.nextCursor ?? lastSearched }
})

type StepRow = Omit<ExecutionStep, "state" | "result"> & { readonly exit: string | null; readonly isOpen: boolean }

const toStep = ({ exit: text, isOpen, ...step }: StepRow): ExecutionStep => {
  if (text === null) return { ...step, state: isOpen ? "waiting" : "abandoned", result: null }
  const exit = readExit(text)
  if (Exit.isFailure(exit)) return { ...step, state: "failed", result: null, error: failureText(exit.cause) }
  return { ...step, state: step.startedAt === null ? "received" : "succeeded", result: exit.value }
}

/** An activity is stored when it ends. Until then, the job's progress has its name. */
const runningStep = (name: string): ExecutionStep => ({
  kind: "activity",
  name,
  attempt: 1,
  state: "running",
  startedAt: null,
  dueAt: null,
  finishedAt: null,
  result: null,
  error: null,
  childId: null,
})

/** An execution with its payload, its result and its steps. */
export const get = Effect.fnUntraced(function* (
  id: string,
): Effect.fn.Return<ExecutionDetail, ExecutionNotFound | SqlError, Cronqueue> {
  const { sql } = yield* Cronqueue
  const summary = yield* readSummary(id)
  const [stored] = yield* sql<{ seq: number; payload: string; exit: string | null; runningNow: string | null }>`
    select seq::float8, payload::text, exit, (select live #>> '{progress,message}' from cronqueue.job where id = e.job_id) as "runningNow"
    from cronqueue.execution e where id = ${summary.id}`
  if (stored === undefined) return yield* new ExecutionNotFound({ id })
  // A wait is open if the last run stopped at it. A race, and a child that nobody awaits, are open for as long as the
  // execution is. While a run is under way, so is whatever it has begun to wait for.
  const rows = yield* sql<StepRow>`
    select kind, name, attempt, s.started_at as "startedAt", due_at as "dueAt", ended_at as "finishedAt", s.exit, note as error,
      (select id from cronqueue.execution where seq = s.child) as "childId",
      coalesce(kind = 'child' or e.exit is null and (kind = 'race' or s.key = any(e.awaiting) or s.started_at >= j.started_at), false) as "isOpen"
    from cronqueue.execution e join cronqueue.execution_step s on s.execution = e.seq left join cronqueue.job j on j.id = e.job_id
    where e.seq = ${stored.seq}::bigint and (kind <> 'child' or s.started_at is not null)
    order by coalesce(s.started_at, ended_at), s.seq`
  const steps = rows.map(toStep)
  const { runningNow } = stored
  const isStored = steps.some(({ name, state }) => name === runningNow && state === "succeeded")
  if (runningNow !== null && summary.state === "running" && !isStored) steps.push(runningStep(runningNow))
  const exit = summary.state === "succeeded" && stored.exit !== null ? readExit(stored.exit) : undefined
  const result = exit !== undefined && Exit.isSuccess(exit) ? exit.value : null
  return { ...summary, payload: JSON.parse(stored.payload), result, steps }
})

/** What an execution is waiting for, or why it ended as it did, and what would change that. */
export const why = Effect.fnUntraced(function* (
  id: string,
): Effect.fn.Return<Why, ExecutionNotFound | SqlError, Cronqueue> {
  const execution = yield* readSummary(id)
  const { state } = execution
  if (state !== "running" && state !== "waiting") return { state, reasons: [whyExecutionEnded(execution)] }
  const { reasons } = yield* Effect.catchTag(
    whyJob(execution.jobId),
    "JobNotFound",
    () => new ExecutionNotFound({ id }),
  )
  return { state, reasons }
})
