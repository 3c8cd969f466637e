import type { DbClient, JobContext, JobHandler } from "cronqueue/plugins"
import { escapeHtml, todayInBudapest } from "./text.js"

interface Reminder {
  user_id: number
  title: string
  due_on: string
  email: string | null
  locale: string | null
}

/** Takes the oldest unsent reminder. `<=` is what catches up: one that fell due during an outage is still found. */
const takeNext = async (client: DbClient, today: string) => {
  const { rows } = await client.query<Reminder>(
    `update app__reminders.reminders r set sent_at = now()
     from auth.users u
     where u.id = r.user_id and r.id = (
       select r.id from app__reminders.reminders r join auth.users u on u.id = r.user_id
       where r.sent_at is null and r.due_on <= $1 and u.deleted_at is null
       order by r.due_on, r.id limit 1 for update of r skip locked)
     returning r.user_id, r.title, r.due_on::text, u.email, u.user_settings ->> 'locale' as locale`,
    [today],
  )
  return rows[0]
}

const deliver = async (ctx: JobContext, { user_id, title, due_on, email, locale }: Reminder) => {
  const notified = await ctx.notifications?.send({
    userId: user_id,
    title: { hu: "Emlékeztető", en: "Reminder" },
    message: title,
  })
  if (!notified?.success) throw new Error(`Could not notify user ${user_id}: ${notified?.error}`)
  if (email === null) return

  const data = { title, titleHtml: escapeHtml(title), dueOn: due_on }
  const mailed = await ctx.email?.send({ to: email, template: "reminder", data, locale: locale ?? "hu" })
  if (!mailed?.success) ctx.logger.warn(`No e-mail for user ${user_id}: ${mailed?.error}`)
}

/** Each reminder is marked in the transaction that sends it, so running twice sends nothing twice. */
export const sendDue: JobHandler = async (params, ctx) => {
  const today = params.today ?? todayInBudapest()
  const client = await ctx.db.connect()
  let sent = 0
  try {
    while (!ctx.signal.aborted) {
      await client.query("begin")
      const reminder = await takeNext(client, today)
      if (reminder === undefined) break
      await deliver(ctx, reminder)
      await client.query("commit")
      ctx.logger.info(`Reminded user ${reminder.user_id} of what was due on ${reminder.due_on}`)
      sent++
    }
  } finally {
    await client.query("rollback")
    client.release()
  }
  return { summary: `Sent ${sent} reminder${sent === 1 ? "" : "s"}`, data: { sent } }
}
