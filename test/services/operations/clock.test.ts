import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { Engine, Job, JobError, Jobs, Schedules, Source } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"

/** Puts the database's clock ahead of the test's by this many hours. */
const setClockAhead = (hours: number) =>
  SqlClient.use((sql) =>
    sql.unsafe(`create or replace function cronqueue.now() returns timestamptz language plpgsql stable as $$ begin
      return (select timestamptz 'epoch' + last_value * interval '1 millisecond' from cronqueue.test_clock) + interval '${hours} hours';
      end $$`),
  )

const whileEightHoursAhead = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
  Effect.all([setClockAhead(8), effect, TestEngine.advance("3 seconds"), setClockAhead(0)])

describeOnBoth("after the database's clock has been 8 hours ahead for a moment", (database) => {
  const scenario = scenarioOn(database)

  it.effect("rates, retries and a breaker's probes go on, and status warns of the clock", () => {
    let isDown = true
    const flaky = () => (isDown ? Effect.fail(new JobError({ class: "transient", message: "Down" })) : Effect.void)
    const app = Layer.mergeAll(
      Job.make("rated", { rate: { limit: 1, per: "10 seconds" } }).toLayer(() => Effect.void),
      Job.make("ratedByTenant", { rate: { limit: 1, per: "10 seconds", by: "tenant" } }).toLayer(() => Effect.void),
      Job.make("retried").toLayer(flaky),
      Job.make("probing", { dependency: { name: "crm", failures: 1 } }).toLayer(flaky),
    )
    return scenario(app, function* () {
      const types = ["rated", "ratedByTenant", "retried", "probing"]
      yield* whileEightHoursAhead(Jobs.enqueueMany(types.flatMap((type) => times(3, () => ({ type, tenant: "acme" })))))
      isDown = false
      yield* TestEngine.advance("3 minutes")
      expect((yield* Jobs.list({ state: "succeeded" })).items).toHaveLength(12)
      expect(yield* Engine.status).toMatchObject({ ok: true, warnings: [{ code: "clock_went_back" }] })
    })
  })

  it.effect("no slot repeats, and status and why name the clock until schedules go on", () => {
    const Sync = Job.make("sync")
    const app = Layer.merge(
      Sync.toLayer(() => Effect.void),
      Source.make("sync", Sync, [{ key: "sync", every: "1 hour" }]),
    )
    return scenario(app, function* () {
      const [, delayed] = yield* whileEightHoursAhead(Sync.enqueue(null, { delay: "1 day" }))
      expect((yield* Jobs.why(delayed.id)).reasons).toMatchObject([{ code: "scheduled" }, { code: "clock_went_back" }])
      yield* TestEngine.advance("7 hours")
      expect(yield* TestEngine.runs(Sync)).toHaveLength(1)
      const clock = { code: "clock_went_back", message: expect.stringMatching(/clock has gone back.*T08:00:00Z/) }
      expect(yield* Engine.status).toMatchObject({ ok: false, problems: [clock] })
      expect((yield* Schedules.why("sync")).reasons[0]).toMatchObject(clock)

      yield* TestEngine.advance("2 hours")
      expect(yield* TestEngine.runs(Sync)).toHaveLength(2)
      expect(yield* Engine.status).toMatchObject({ ok: true, warnings: [] })
    })
  })
})
