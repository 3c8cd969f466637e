import { Effect, type Schema, Stream } from "effect"
import type { BusEvent } from "../../../domain/events.ts"
import * as Batches from "../../../services/batches/batches.ts"
import { Cronqueue } from "../../../services/cronqueue.ts"
import { CurrentGrant, type Grant } from "../../../services/grant.ts"
import * as Rights from "../../../services/rights.ts"
import { CurrentCaller } from "../endpoint/access.ts"
import { Readmit } from "../endpoint/admit.ts"

/** Events that are not listed here may name any tenant, or tell how busy the others are. */
const isForCaller = (event: BusEvent) => {
  if (event._tag === "RunStarted" || event._tag === "RunEnded") return Rights.allows(event.tenant)
  if (event._tag === "BatchFinished") return Effect.isSuccess(Batches.get(event.id))
  return Effect.succeed(["SwitchesChanged", "SchedulesChanged", "NotificationStored"].includes(event._tag))
}

const shownWith = (grant: Grant | undefined, events: ReadonlyArray<BusEvent>) =>
  grant === undefined
    ? Effect.succeed(events)
    : Effect.provideService(Effect.filter(events, isForCaller), CurrentGrant, grant)

/** The bus as the caller may see it. A stream outlives its request's check, so it ends when her credential does. */
export const liveEvents = Effect.gen(function* () {
  const engine = yield* Cronqueue
  const { user } = yield* CurrentCaller
  const firstGrant = yield* CurrentGrant
  const readmit = yield* Readmit

  // A user's rights are read again for each group of events. While the database is away, she gets none.
  const shown = (events: ReadonlyArray<BusEvent>) =>
    user === undefined
      ? shownWith(firstGrant, events)
      : readmit.pipe(
          Effect.flatMap(({ grant }) => shownWith(grant, events)),
          Effect.orElseSucceed(() => []),
        )
  const turnedAway = readmit.pipe(
    Effect.catchTag(["SqlError", "Unavailable"], () => Effect.void),
    Effect.delay("2 seconds"),
    Effect.forever,
    Effect.ignore,
  )

  return engine.bus.stream.pipe(
    Stream.filter((event) => event._tag !== "Poll"),
    Stream.chunks,
    Stream.mapEffect((events) => Effect.provideService(shown(events), Cronqueue, engine)),
    Stream.flattenIterable,
    // Sent at once, so that a client knows from when on it misses nothing.
    Stream.merge(Stream.succeed({ _tag: "Connected" })),
    Stream.interruptWhen(turnedAway),
    Stream.map(({ _tag, ...data }) => ({ event: _tag, data: JSON.parse(JSON.stringify(data)) as Schema.Json })),
  )
})
