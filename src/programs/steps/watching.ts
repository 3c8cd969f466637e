import { Duration, Effect } from "effect"
import { AlertChannelKind } from "../../services/alerts/alert.ts"
import { deliverAlerts } from "../../services/alerts/deliver.ts"
import { lookForProblems } from "../../services/alerts/watch.ts"
import { Cronqueue, type EngineParts } from "../../services/cronqueue.ts"
import { interval } from "../../services/database/values.ts"
import { mendFutureStamps } from "../../services/operations/clock.ts"
import { Simulation } from "../../services/settings.ts"
import type { EngineStep } from "./step.ts"

/** A look reads all of status, so a simulated engine that has nobody to alert takes few. */
export const lookEveryMs = ({ settings, registry }: EngineParts) =>
  Duration.toMillis(settings.polls || registry.all(AlertChannelKind).size > 0 ? "20 seconds" : "1 hour")

/** A dry run has the app's real channels, and nothing that happens in it is real. */
export const isDryRun = Effect.map(Effect.service(Simulation), (simulation) => simulation?.dryRun === true)

const name = "watching for problems"

/** What the Watchdog does under `serve`, as the last step of a pass. Passes in quick succession share one look. */
export const watching: EngineStep = {
  name,
  wakeOn: [],
  run: Effect.gen(function* () {
    if (yield* isDryRun) return undefined
    const engine = yield* Cronqueue
    const turn = yield* engine.sql`
      insert into cronqueue.step as s (name, ran_at) values (${name}, cronqueue.now())
      on conflict (name) do update set ran_at = excluded.ran_at
      where s.ran_at is null or s.ran_at <= cronqueue.now() - ${interval(lookEveryMs(engine))} returning 1`
    if (turn.length > 0) yield* Effect.andThen(lookForProblems, deliverAlerts)
    return undefined
  }),
}

export const clockUpkeep: EngineStep = {
  name: "mending the clock's stamps",
  wakeOn: ["Poll"],
  run: Cronqueue.use(({ settings }) => Effect.as(mendFutureStamps, settings.polls ? Duration.seconds(15) : undefined)),
}
