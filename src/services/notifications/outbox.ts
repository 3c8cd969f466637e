import { type Duration, Effect } from "effect"
import type { Statement } from "effect/sql"
import type { SqlClient } from "effect/sql/SqlClient"
import type { SqlError } from "effect/sql/SqlError"
import { Cronqueue } from "../cronqueue.ts"
import { interval, json, numbers } from "../database/values.ts"
import type { Mail, OutboxMail } from "./views.ts"

type Query<A> = Effect.Effect<A, SqlError, Cronqueue>

const mails = (
  query: (sql: SqlClient, columns: Statement.Fragment) => Statement.Fragment,
): Query<ReadonlyArray<OutboxMail>> =>
  Cronqueue.use(({ sql }) => {
    const columns = sql`id::float8 as id, message_id::text as "messageId", state, attempts, created_at as "createdAt", error,
      mail || jsonb_strip_nulls(jsonb_build_object('tenants', tenants)) as mail`
    return Effect.map(sql<Omit<OutboxMail, keyof Mail> & { mail: Mail }>`${query(sql, columns)}`, (rows) =>
      rows.map(({ mail, ...row }) => ({ ...mail, ...row })),
    )
  })

const change = (assignmentsAndCondition: (sql: SqlClient) => Statement.Fragment): Query<ReadonlyArray<number>> =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql<{ id: number }>`
        update cronqueue.outbox set changed_at = cronqueue.now(), ${assignmentsAndCondition(sql)} returning id::float8 as id`,
      (rows) => rows.map(({ id }) => id),
    ),
  )

/** Stores an e-mail, in the open transaction if there is one. The office pack's `email` job sends it. */
export const add = ({ to, subject, text, html, replyTo, tenants }: Mail): Query<OutboxMail> =>
  Effect.map(
    mails(
      (sql, columns) =>
        sql`insert into cronqueue.outbox (mail, tenants)
          values (${json({ to, subject, text, html, replyTo })}, ${tenants ?? null}::text[]) returning ${columns}`,
    ),
    (rows) => rows[0]!,
  )

/** Takes due mail for sending, oldest first. Answer for each with `markSent` or `markFailed`. */
export const take = (limit: number): Query<ReadonlyArray<OutboxMail>> =>
  Effect.map(
    mails(
      (sql, columns) => sql`
        update cronqueue.outbox set state = 'sending', attempts = attempts + 1, changed_at = cronqueue.now()
        where id = any(array(select id from cronqueue.outbox where state = 'pending' and send_at <= cronqueue.now()
          order by send_at, id limit ${limit} for update skip locked))
        returning ${columns}`,
    ),
    (taken) => taken.toSorted((a, b) => a.id - b.id),
  )

/** Records that the server accepted it. */
export const markSent = (id: number): Query<void> =>
  Effect.asVoid(change((sql) => sql`state = 'sent', error = null where id = ${id}`))

/** Records a refusal: for good or, with `retryIn`, for now. */
export const markFailed = (
  id: number,
  { error, retryIn }: { readonly error: string; readonly retryIn?: Duration.Input | undefined },
): Query<void> =>
  Effect.asVoid(
    change(
      (sql) => sql`state = ${retryIn === undefined ? "failed" : "pending"}, error = ${json(error)} #>> '{}',
        send_at = cronqueue.now() + ${interval(retryIn ?? 0)} where id = ${id}`,
    ),
  )

/** Sends failed mail again, and gives the ids that had failed. */
export const retry = (ids: ReadonlyArray<number>): Query<ReadonlyArray<number>> =>
  change(
    (sql) =>
      sql`state = 'pending', attempts = 0, send_at = cronqueue.now() where state = 'failed' and id = any(${numbers(ids)})`,
  )

/** Gives back mail whose sender died, and counts it. */
export const requeueStuck = (olderThan: Duration.Input): Query<number> =>
  Effect.map(
    change(
      (sql) =>
        sql`state = 'pending' where state = 'sending' and changed_at <= cronqueue.now() - ${interval(olderThan)}`,
    ),
    (ids) => ids.length,
  )

/** Deletes old mail, sent or not, and counts it. */
export const prune = (olderThan: Duration.Input): Query<number> =>
  Cronqueue.use(({ sql }) =>
    Effect.map(
      sql`delete from cronqueue.outbox where created_at <= cronqueue.now() - ${interval(olderThan)} returning 1`,
      (rows) => rows.length,
    ),
  )

/** Mail in the outbox, newest first. */
export const list = (
  filter: {
    readonly state?: OutboxMail["state"] | undefined
    readonly before?: number | undefined
    readonly limit?: number | undefined
  } = {},
): Query<ReadonlyArray<OutboxMail>> =>
  mails(
    (sql, columns) => sql`select ${columns} from cronqueue.outbox o
      where state = coalesce(${filter.state ?? null}, state) and id < ${filter.before ?? Number.MAX_SAFE_INTEGER}
      order by o.id desc limit ${filter.limit ?? 50}`,
  )
