import { Effect, Layer, Semaphore } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Cronqueue } from "../../services/cronqueue.ts"
import * as Database from "../../services/database/database.ts"
import type { TestKit } from "../../testing/kit.ts"
import { enqueued, runs } from "../../testing/records.ts"
import * as TestEngine from "../../testing/test-engine.ts"
import type { TestOptions, TestQueue } from "../face/queue.ts"
import { type App, appOf } from "./app.ts"
import { engineTypeOf } from "./job-types.ts"
import { queueOn } from "./queue.ts"
import { Session } from "./session.ts"

/** A simulated engine does not LISTEN, so nothing else would tell it of what a handler's own transaction has enqueued. */
const lookAfterEachRun = Layer.effectDiscard(
  Cronqueue.use(({ bus }) => bus.watch(["RunEnded"], () => bus.publishUnsafe({ _tag: "JobsAvailable" }))),
)

export const connectTest = async ({ databaseUrl, ...options }: TestOptions): Promise<TestQueue> => {
  const simulate = (app: App, more: TestEngine.TestEngineOptions) =>
    Layer.unwrap(
      Effect.map(SqlClient, (sql) =>
        TestEngine.layer(app, { ...options, ...more, database: Layer.succeed(SqlClient, sql) }),
      ),
    )
  const database = databaseUrl ? Database.postgres(databaseUrl) : Database.embedded()
  const session = await Session.open<TestKit>(database, simulate(Layer.empty, { manual: true }), options)
  // Only one caller at a time can move the clock.
  const inTurn = Semaphore.withPermit(Semaphore.makeUnsafe(1))
  const control = (action: () => Effect.Effect<void, never, TestKit>) => session.run(() => inTurn(action()))
  const queue = queueOn(session, databaseUrl, (waiting) =>
    inTurn(Effect.andThen(TestEngine.settle, TestEngine.run(waiting))),
  )

  return {
    ...queue,
    work: async (parts, how) => {
      const start = await queue.now()
      await session.work(() => simulate(Layer.merge(appOf(parts), lookAfterEachRun), { start, manual: how?.manual }))
    },
    settle: () => control(() => TestEngine.settle),
    advance: (duration) => control(() => TestEngine.advance(duration)),
    advanceTo: (time) => control(() => TestEngine.advanceTo(time)),
    crash: (how) => control(() => TestEngine.crash(how)),
    runs: (job) => session.run(() => runs(job && engineTypeOf(job))),
    enqueued: (job) => session.run(() => enqueued(job && engineTypeOf(job))),
  }
}
