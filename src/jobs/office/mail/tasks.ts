import { Data, Effect } from "effect"
import { officeSql } from "../shared/sql.ts"
import type { MailTask, MailTaskInput } from "./api.ts"

export class MailTaskNotFound extends Data.TaggedError("MailTaskNotFound")<{ readonly task: string }> {
  override get message() {
    return `There is no mail task "${this.task}". List them with: cronqueue mail tasks list`
  }
}

/** How far a task has read its folder. */
export interface Cursor {
  readonly uidValidity: string | null
  readonly lastUid: number
}

export type StoredTask = MailTask & Cursor & { readonly revision: number }

const columns = `name, account, company_id as company, mailbox, filter, timing, since, active, checked_at as "checkedAt"`

const only =
  (task: string) =>
  <A>([row]: ReadonlyArray<A>) =>
    row ? Effect.succeed(row) : new MailTaskNotFound({ task })

export const listTasks = Effect.flatMap(
  officeSql,
  (sql) => sql<MailTask>`select ${sql.literal(columns)} from office.mail_task order by name`,
)

/** The tasks that should have a schedule: a company that is turned off takes its tasks with it. */
export const tasksToSchedule = Effect.flatMap(
  officeSql,
  (sql) => sql<MailTask>`
    select ${sql.literal(columns)} from office.mail_task
    where not exists (select from office.company c where c.id = company_id and not c.active)`,
)

export const findTask = (name: string) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql<StoredTask>`
      select ${sql.literal(columns)}, revision, uid_validity as "uidValidity", last_uid::float8 as "lastUid"
      from office.mail_task where name = ${name}`,
  ).pipe(Effect.flatMap(only(name)))

/** A changed task reads its folder again, because other messages may match now. What it has stored stays single. */
export const saveTask = (name: string, task: MailTaskInput, zone: string) =>
  Effect.flatMap(officeSql, (sql) => {
    const since = task.since ?? null
    return sql`
      insert into office.mail_task as old (name, account, company_id, mailbox, filter, timing, since)
      values (${name}, ${task.account}, ${task.company ?? null}, ${task.mailbox ?? "INBOX"},
        ${JSON.stringify(task.filter ?? {})}::jsonb, ${JSON.stringify(task.timing)}::jsonb,
        coalesce(${since}::timestamptz, date_trunc('day', cronqueue.now(), ${zone})))
      on conflict (name) do update
      set account = excluded.account, company_id = excluded.company_id, mailbox = excluded.mailbox,
        filter = excluded.filter, timing = excluded.timing, since = coalesce(${since}::timestamptz, old.since),
        revision = old.revision + 1, uid_validity = null, last_uid = 0`
  })

export const switchTask = (name: string, active: boolean) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`update office.mail_task set active = ${active} where name = ${name} returning 1`,
  ).pipe(Effect.flatMap(only(name)))

export const removeTask = (name: string) =>
  Effect.flatMap(officeSql, (sql) => sql`delete from office.mail_task where name = ${name} returning 1`).pipe(
    Effect.flatMap(only(name)),
  )

export const moveCursor = (task: StoredTask, { uidValidity, lastUid }: Cursor) =>
  Effect.flatMap(
    officeSql,
    (sql) => sql`
      update office.mail_task set uid_validity = ${uidValidity}, last_uid = ${lastUid}, checked_at = cronqueue.now()
      where name = ${task.name} and revision = ${task.revision}`,
  )
