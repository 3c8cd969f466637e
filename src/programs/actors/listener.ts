import { Effect, Option, Queue, Scheduler, Schema } from "effect"
import type { Announcement } from "../../domain/events.ts"
import { channel, Cronqueue } from "../../services/cronqueue.ts"
import { pgliteOf } from "../../services/database/pglite.ts"
import { isPostgres } from "../../services/database/postgres.ts"
import type { Hearing } from "./heartbeat.ts"

const Tagged = <const Tag extends string, Fields extends Schema.Struct.Fields>(tag: Tag, fields: Fields) =>
  Schema.Struct({ _tag: Schema.Literal(tag), origin: Schema.String, ...fields })

// Anyone can NOTIFY, and a newer build may send more: what does not decode is ignored.
const decode = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Union([
      Tagged("Ping", {}),
      Tagged("JobsAvailable", {}),
      Tagged("CancelRequested", {}),
      Tagged("BatchesUnsettled", {}),
      Tagged("ExecutionChanged", { jobId: Schema.Number }),
      Tagged("ExecutionEnded", { execution: Schema.Number }),
      Tagged("OrderUnsettled", {}),
      Tagged("SwitchesChanged", {}),
      Tagged("SchedulesChanged", {}),
      Tagged("NotificationStored", {}),
      Tagged("SourcesChanged", { source: Schema.optional(Schema.String) }),
      Tagged("BatchFinished", { id: Schema.Number, state: Schema.String }),
      Tagged("BreakerChanged", { dependency: Schema.String, open: Schema.Boolean }),
    ]),
  ),
)

// This is how an enqueue writes it. A job waits while it is read, so it is matched and not decoded.
const jobsAvailable = '{"_tag":"JobsAvailable"'

/** A queue hands over through the scheduler that it was made with. The usual one waits for the next turn of the event loop. */
const atOnce = Effect.provideService(Scheduler.Scheduler, new Scheduler.MixedScheduler("sync"))

const deafForTooLong = "15 seconds"

/** Brings other instances' announcements onto the bus. */
export const listener = Effect.fnUntraced(function* (hearing: Hearing) {
  const { sql, bus } = yield* Cronqueue
  const receive = (payload: string) => {
    if (payload.startsWith(jobsAvailable)) {
      if (!payload.includes(bus.origin)) bus.publishUnsafe({ _tag: "JobsAvailable" })
      return
    }
    const message = Option.getOrUndefined(decode(payload))
    if (message === undefined) return
    const { origin, ...event } = message
    if (event._tag === "Ping") hearing.heard ||= origin === bus.origin
    else if (origin !== bus.origin) bus.publishUnsafe(event satisfies Announcement)
  }

  if (!isPostgres(sql)) {
    yield* Effect.acquireRelease(
      Effect.sync(() => pgliteOf(sql)?.onNotification((name, payload) => name === channel && receive(payload))),
      (stop) => Effect.sync(() => stop?.()),
    )
    yield* sql`listen ${sql(channel)}`
    return yield* Effect.never
  }

  // Its own pings never stop, so a long silence means a connection that died unnoticed, and a new one is made.
  return yield* Effect.gen(function* () {
    const notifications = yield* Effect.timeout(atOnce(sql.listen(channel)), "10 seconds")
    yield* bus.publish({ _tag: "Poll" })
    let silent = false
    const hear = Effect.map(Queue.take(notifications), ({ payload }) => {
      silent = false
      receive(payload)
    })
    const silence = Effect.suspend(() => {
      silent = true
      return Effect.sleep(deafForTooLong)
    })
    yield* Effect.raceFirst(
      Effect.forever(hear, { disableYield: true }),
      Effect.repeat(silence, { until: () => silent }),
    )
  }).pipe(Effect.scoped, Effect.forever)
})
