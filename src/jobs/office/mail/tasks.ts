import { Data, Effect, Result } from "effect"
import { Rights, Timing } from "../../../index.ts"
import { officeSql } from "../shared/sql.ts"
import { inBoth, type Words } from "../shared/words.ts"
import type { MailTask, MailTaskInput } from "./api.ts"

export class MailTaskNotFound extends Data.TaggedError("MailTaskNotFound")<{ readonly task: string }> {
  override get message() {
    return `There is no mail task "${this.task}". List them with: cronqueue mail tasks list`
  }
  get localized(): Words {
    return { en: this.message, hu: `Nincs „${this.task}” nevű levélfeladat.` }
  }
}

/** How far a task has read its folder. */
export interface Cursor {
  readonly uidValidity: string | null
  readonly lastUid: number
}

/** A task as its table has it. The rest comes from its schedule. */
type TaskRow = Omit<MailTask, "runs" | "nextAt">

export type StoredTask = TaskRow & Cursor & { readonly revision: number }

const columns = `name, account, company_id as company, mailbox, filter, timing, since, active, failure,
  checked_at as "checkedAt"`

const only =
  (task: string) =>
  <A>([row]: ReadonlyArray<A>) =>
    row ? Effect.succeed(row) : new MailTaskNotFound({ task })

const visible = Rights.filter("company_id")

export const listTasks = Effect.gen(function* () {
  const sql = yield* officeSql
  return yield* sql<TaskRow>`
    select ${sql.literal(columns)} from office.mail_task where ${yield* visible} order by name`
})

/** The tasks that should have a schedule: a company that is turned off takes its tasks with it. */
export const tasksToSchedule = Effect.flatMap(
  officeSql,
  (sql) => sql<TaskRow>`
    select ${sql.literal(columns)} from office.mail_task
    where not exists (select from office.company c where c.id = company_id and not c.active)`,
)

export const findTask = Effect.fnUntraced(function* (name: string) {
  const sql = yield* officeSql
  return yield* sql<StoredTask>`
    select ${sql.literal(columns)}, revision, uid_validity as "uidValidity", last_uid::float8 as "lastUid"
    from office.mail_task where name = ${name} and ${yield* visible}`.pipe(Effect.flatMap(only(name)))
})

/**
 * A changed task reads its folder again, because other messages may match now. What it has stored stays single.
 * Gives false where the name belongs to a task that the caller may not see.
 */
export const saveTask = Effect.fnUntraced(function* (name: string, task: MailTaskInput, zone: string) {
  const sql = yield* officeSql
  const since = task.since ?? null
  const saved = yield* sql`
    insert into office.mail_task as old (name, account, company_id, mailbox, filter, timing, since)
    values (${name}, ${task.account}, ${task.company ?? null}, ${task.mailbox ?? "INBOX"},
      ${JSON.stringify(task.filter ?? {})}::jsonb, ${JSON.stringify(task.timing)}::jsonb,
      coalesce(${since}::timestamptz, date_trunc('day', cronqueue.now(), ${zone})))
    on conflict (name) do update
    set account = excluded.account, company_id = excluded.company_id, mailbox = excluded.mailbox,
      filter = excluded.filter, timing = excluded.timing, since = coalesce(${since}::timestamptz, old.since),
      revision = old.revision + 1, uid_validity = null, last_uid = 0, failure = null
    where ${yield* Rights.filter("old.company_id")}
    returning 1`
  return saved.length > 0
})

export const switchTask = Effect.fnUntraced(function* (name: string, active: boolean) {
  const sql = yield* officeSql
  yield* only(name)(
    yield* sql`update office.mail_task set active = ${active} where name = ${name} and ${yield* visible} returning 1`,
  )
})

export const removeTask = Effect.fnUntraced(function* (name: string) {
  const sql = yield* officeSql
  yield* only(name)(yield* sql`delete from office.mail_task where name = ${name} and ${yield* visible} returning 1`)
})

export const moveCursor = (task: StoredTask, { uidValidity, lastUid }: Cursor) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`
      update office.mail_task
      set uid_validity = ${uidValidity}, last_uid = ${lastUid}, checked_at = cronqueue.now(), failure = null
      where name = ${task.name} and revision = ${task.revision}`,
  )

export const noteFailure = (task: StoredTask, failure: Words) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`
      update office.mail_task set failure = ${JSON.stringify(failure)}::jsonb
      where name = ${task.name} and revision = ${task.revision}`,
  )

/** For when an account has new credentials: what its tasks met with the old ones says nothing any more. */
export const forgetFailures = (account: string) =>
  Effect.flatMap(officeSql, (sql) => sql`update office.mail_task set failure = null where account = ${account}`)

export const timingInWords = (timing: MailTask["timing"]) =>
  inBoth((language) =>
    Result.match(Timing.parse(timing), {
      onSuccess: (parsed) => Timing.describe(parsed, language),
      onFailure: (error) => error.message,
    }),
  )
