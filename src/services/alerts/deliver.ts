import { Cause, Clock, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { messageOfCause } from "../../domain/failure.ts"
import { limits } from "../../domain/limits.ts"
import { cut } from "../../domain/text.ts"
import { Cronqueue } from "../cronqueue.ts"
import { json } from "../database/values.ts"
import { type Alert, type AlertChannel, AlertChannelKind, composeAlert, titled } from "./alert.ts"
import { inbox, notifyAdministrators } from "./notify.ts"
import { markTold, type News, readNews } from "./problems.ts"

// Alerts are sent by the Watchdog itself and not by a job, because the queue may be what has stopped.

/** Gives why it failed, or null. */
export const trySending = (name: string, channel: AlertChannel, alert: Alert) =>
  channel.send(alert).pipe(
    Effect.timeoutOrElse({ duration: "20 seconds", orElse: () => Effect.fail("It did not answer within 20 seconds.") }),
    Effect.as(null),
    Effect.catchCause((cause) => {
      if (Cause.hasInterruptsOnly(cause)) return Effect.interrupt
      const error = cut(messageOfCause(cause), limits.lineLength)
      return Effect.as(Effect.logWarning(`An alert could not be sent to ${name}: ${error}`), error)
    }),
  )

/** Has one instance at a time tell a channel its news. `tell` gives why it failed, or null. */
const inTurn = Effect.fnUntraced(function* <E>(
  name: string,
  tell: (news: ReadonlyArray<News>) => Effect.Effect<string | null, E, Cronqueue>,
) {
  const { sql } = yield* Cronqueue
  if ((yield* readNews(name)).length === 0) return
  // If this instance dies while it sends, the turn lapses and another sends the alert, perhaps for the second time.
  const turn = yield* sql`
    insert into cronqueue.alert_channel as c (name, busy_until) values (${name}, cronqueue.now() + interval '45 seconds')
    on conflict (name) do update set busy_until = excluded.busy_until
    where (c.busy_until between cronqueue.now() and cronqueue.future()) is not true returning 1`
  if (turn.length === 0) return
  // Read again, since another instance may have had its turn in between.
  const news = yield* readNews(name)
  const error = news.length === 0 ? null : yield* tell(news)
  yield* sql`
    update cronqueue.alert_channel
    set busy_until = null, tried_at = cronqueue.now(), error = ${json(error)} #>> '{}',
      sent_at = case when ${error === null}::boolean then cronqueue.now() else sent_at end
    where name = ${name}`
})

const tellChannel = (name: string, channel: AlertChannel) =>
  inTurn(name, (news) => {
    const findings = (over: boolean) => news.filter(({ isOver }) => isOver === over).map(({ finding }) => finding)
    const alert = composeAlert(channel, { problems: findings(false), recovered: findings(true) })
    return Effect.tap(trySending(name, channel, alert), (error) =>
      error === null ? markTold(name, news) : Effect.void,
    )
  })

/** Tells each channel, in one message, all that it has not heard yet. A channel that fails holds up no other. */
export const deliverAlerts = Effect.gen(function* () {
  const { registry } = yield* Cronqueue
  const channels = [...registry.all(AlertChannelKind)].map(([name, channel]) => tellChannel(name, channel))
  // A notification may enqueue a hook's job, and so wait for the very lock that it tells of.
  const notifying = inTurn(inbox, (news) =>
    notifyAdministrators(news).pipe(
      Effect.timeout("5 seconds"),
      Effect.match({ onSuccess: () => null, onFailure: String }),
    ),
  )
  const results = yield* Effect.all([...channels, notifying], { concurrency: "unbounded", mode: "result" })
  yield* Effect.forEach(results, (result) => Effect.fromResult(result), { discard: true })
})

/** An alert channel, and how the last message to it fared. */
export interface AlertChannelInfo {
  readonly name: string
  readonly sentAt: Date | null
  /** Why the last try failed. */
  readonly error: string | null
}

/** This instance's channels. */
export const list: Effect.Effect<ReadonlyArray<AlertChannelInfo>, SqlError, Cronqueue> = Cronqueue.use(
  ({ sql, registry }) => sql<AlertChannelInfo>`
    select name, sent_at as "sentAt", error
    from jsonb_array_elements_text(${json([...registry.all(AlertChannelKind).keys()])}) with ordinality mine(name, place)
      left join cronqueue.alert_channel using (name)
    order by place`,
)

/** Sends a test message to each of this instance's channels, and says how that message fared. */
export const test: Effect.Effect<ReadonlyArray<AlertChannelInfo>, never, Cronqueue> = Cronqueue.use(
  ({ registry, settings }) =>
    Effect.forEach(
      registry.all(AlertChannelKind),
      Effect.fnUntraced(function* ([name, channel]) {
        const lines = [`Alerts from "${settings.name}" arrive here.`]
        const error = yield* trySending(name, channel, {
          title: titled(channel, "a test"),
          lines,
          problems: [],
          recovered: [],
        })
        return { name, sentAt: error === null ? new Date(yield* Clock.currentTimeMillis) : null, error }
      }),
      { concurrency: "unbounded" },
    ),
)
