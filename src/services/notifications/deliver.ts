import { Clock, Effect, Result } from "effect"
import { inLocale } from "../../domain/text.ts"
import { Cronqueue, transaction } from "../cronqueue.ts"
import { json, numbers } from "../database/values.ts"
import * as Recipients from "../people/recipients.ts"
import type { Recipient } from "../people/views.ts"
import type { Audience } from "./store.ts"
import type { Mail, Notification } from "./views.ts"

const atOnce = 200
const lookupsAtOnce = 8
/** A directory that hangs costs this much for each lookup, and neither a pass nor the Courier can wait for them all. */
const patienceMs = 30_000

interface Undelivered extends Pick<Notification, "id" | "tenant" | "title" | "message"> {
  readonly audience: Audience
  /** Of the recipient who has the audience's e-mail address, if one does. */
  readonly localeOfAddress: string | null
}

const audienceKey = ({ tenant, audience: { users, administrators } }: Undelivered) =>
  JSON.stringify(users ?? (administrators ? null : tenant))

const recipientsOf = ({ tenant, audience: { users, administrators } }: Undelivered) => {
  if (users === undefined) {
    return administrators || tenant === null ? Recipients.administrators : Recipients.responsibleFor(tenant)
  }
  // A user whom the directory does not know still has an inbox.
  return Effect.map(Recipients.withIds(users), (known) =>
    users.map((id) => known.find((recipient) => recipient.id === id) ?? { id, email: null, locale: "en" }),
  )
}

const mailsOf = (
  { title, message, audience: { email }, localeOfAddress }: Undelivered,
  people: ReadonlyArray<Recipient>,
) => {
  const addressees =
    typeof email === "string"
      ? [
          people.find((person) => person.email === email) ?? {
            email,
            locale: localeOfAddress ?? people[0]?.locale ?? "en",
          },
        ]
      : email
        ? people
        : []
  return addressees.flatMap(({ email: address, locale }): Array<Mail> =>
    address === null ? [] : [{ to: [address], subject: inLocale(title, locale), text: inLocale(message, locale) }],
  )
}

/** Puts stored notifications into inboxes and the outbox, each once. One whose recipients are unknown holds up no other. */
export const deliverNotifications = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const lookups = new Map<string, Result.Result<ReadonlyArray<Recipient>, unknown>>()
  const deadline = (yield* Clock.currentTimeMillis) + patienceMs
  let failing = false
  const givesUp = Effect.map(Clock.currentTimeMillis, (time) => failing && time >= deadline)
  const lookUp = Effect.fnUntraced(function* (key: string, notification: Undelivered) {
    if (lookups.has(key) || (yield* givesUp)) return
    const people = yield* Effect.result(recipientsOf(notification))
    lookups.set(key, people)
    failing ||= Result.isFailure(people)
  })

  for (let after = 0; !(yield* givesUp);) {
    const waiting = yield* sql<Undelivered>`
      select id::float8 as id, nullif(tenant, '') as tenant, title, message, audience,
        (select min(locale) from cronqueue.recipient where jsonb_typeof(audience -> 'email') = 'string'
          and email = audience ->> 'email') as "localeOfAddress"
      from cronqueue.notification n
      where delivered_at is null and id > ${after} order by n.id limit ${atOnce}`
    if (waiting.length === 0) break
    after = waiting.at(-1)!.id

    const unknown = new Map(waiting.map((notification) => [audienceKey(notification), notification]))
    yield* Effect.forEach(unknown, ([key, notification]) => lookUp(key, notification), {
      concurrency: lookupsAtOnce,
      discard: true,
    })
    const deliveries = waiting.flatMap((notification) => {
      const people = lookups.get(audienceKey(notification))
      if (people === undefined || Result.isFailure(people)) return []
      const users = people.success.map(({ id }) => id)
      return [{ id: notification.id, users, mails: mailsOf(notification, people.success) }]
    })
    yield* transaction(sql`
      with taken as (
        update cronqueue.notification set delivered_at = cronqueue.now()
        where id = any(${numbers(deliveries.map(({ id }) => id))}) and delivered_at is null returning id, tenant),
      given as (
        select * from jsonb_to_recordset(${json(deliveries)}) d(id bigint, users jsonb, mails jsonb) join taken using (id)),
      inboxes as (
        insert into cronqueue.inbox (recipient_id, notification_id)
        select jsonb_array_elements_text(users), id from given on conflict do nothing)
      insert into cronqueue.outbox (mail, tenants)
      select jsonb_array_elements(mails), case when tenant <> '' then array[tenant] end from given`)
  }
  for (const people of lookups.values()) yield* Effect.fromResult(people)
})
