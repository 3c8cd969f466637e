import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Engine, type Entry, Job, JobError, Schedules, Source, Switches } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"

const Report = Job.make("report", { notify: { failure: "never" }, timeout: "1 day" })
const daily = { key: "daily", cron: "0 3 * * *", zone: "UTC" }
const succeeding = Report.toLayer(() => Effect.void)
const failing = Report.toLayer(() => Effect.fail(new JobError({ class: "permanent", message: "No data" })))
const listing = (...entries: Array<Entry<unknown>>) => Source.make("reports", Report, entries)
const findings = Effect.map(Engine.status, ({ problems, warnings }) => ({
  problems: problems.map(({ message }) => message),
  warnings: warnings.map(({ message }) => message),
}))
const none = { problems: [], warnings: [] }

describeOnBoth("a schedule that has stopped succeeding", (database) => {
  const scenario = scenarioOn(database)

  it.effect("is a problem an hour after its next slot, until it succeeds again", () => {
    let snoozes = false
    const app = Layer.merge(
      Report.toLayer((_, run) => (snoozes ? run.snooze("6 hours") : Effect.void)),
      listing(daily),
    )
    return scenario(app, function* () {
      yield* TestEngine.advanceTo("2026-01-05T12:00:00Z")
      snoozes = true
      yield* TestEngine.advanceTo("2026-01-07T03:59:00Z")
      expect(yield* findings).toEqual(none)
      yield* TestEngine.advance("2 minutes")
      const late = `The schedule "reports/daily" has not succeeded since 2026-01-05T03:00:00Z.`
      expect(yield* findings).toEqual({ ...none, problems: [late] })
      expect((yield* Schedules.why("daily")).reasons).toContainEqual(expect.objectContaining({ message: late }))

      snoozes = false
      yield* TestEngine.advance("6 hours")
      expect(yield* findings).toEqual(none)
    })
  })

  it.effect(
    "is a problem after `expectWithin`, given in a list, a query or at run time, and any success counts",
    () => {
      const query = `select 'queried' as key, '0 3 1 1 *' as cron, interval '90 minutes' as expect_within`
      const app = Layer.mergeAll(
        succeeding,
        listing({ key: "listed", cron: "0 3 1 1 *", expectWithin: "1 hour" }),
        Source.sql("queried", query, { type: "report" }),
      )
      return scenario(app, function* () {
        yield* Schedules.set(Report, { key: "made", cron: "0 3 1 1 *", expectWithin: "2 hours" })
        expect(yield* Schedules.get("queried")).toMatchObject({ expectWithinSeconds: 5400 })
        yield* TestEngine.advance("1 hour")
        expect(yield* findings).toEqual(none)
        yield* TestEngine.advance("1 second")
        expect((yield* findings).problems).toEqual([`The schedule "reports/listed" has never succeeded.`])
        yield* TestEngine.advance("1 hour")
        yield* Schedules.runNow("listed")
        yield* TestEngine.settle
        expect((yield* findings).problems).toEqual([expect.stringMatching(/^2 schedules .*: "queried", "made"\.$/)])
      })
    },
  )
})

const scenario = scenarioOn(anyDatabase)

it.effect("a schedule whose type stays paused for five days is a warning that names the pause", () =>
  scenario(Layer.merge(succeeding, listing(daily)), function* () {
    yield* Switches.pause({ type: "report" })
    yield* TestEngine.advance("5 days")
    expect(yield* findings).toEqual({ ...none, warnings: [expect.stringMatching(/daily.*The job type is paused/)] })
  }),
)

it.effect("the time for which a schedule is off does not count against it", () =>
  scenario(
    Layer.merge(
      failing,
      listing(daily, { ...daily, key: "strict", expectWithin: "26 hours" }, { ...daily, key: "idle", active: false }),
    ),
    function* () {
      yield* TestEngine.advance("4 hours")
      yield* Effect.forEach(["daily", "strict"], (name) => Schedules.pause(name))
      yield* TestEngine.advance("5 days")
      expect(yield* findings).toEqual(none)
      yield* Effect.forEach(["daily", "strict"], (name) => Schedules.resume(name))
      yield* TestEngine.advance("1 day")
      expect(yield* findings).toEqual(none)
      yield* TestEngine.advance("25 hours")
      expect((yield* findings).problems).toEqual([expect.stringMatching(/^2 schedules/)])
    },
  ),
)

it.effect("a long first run, an empty group and a rare schedule are not late", () =>
  scenario(
    Layer.merge(
      Report.toLayer(() => Effect.sleep("5 hours")),
      listing(
        { key: "slow", every: "30 minutes" },
        { key: "nobody", every: "1 hour", group: "empty" },
        { key: "yearly", cron: "0 0 1 1 *" },
      ),
    ),
    function* () {
      yield* TestEngine.advance("4 hours")
      expect(yield* findings).toEqual(none)
    },
  ),
)

it.effect("a monthly schedule gets a day, and two hundred of one type make one problem", () =>
  scenario(
    Layer.merge(
      failing,
      listing(...times(200, (n) => ({ key: `c${n}`, tenant: `c${n}`, cron: "0 0 6 * *", zone: "UTC" }))),
    ),
    function* () {
      yield* TestEngine.advanceTo("2026-01-07T01:00:00Z")
      expect(yield* findings).toEqual(none)
      yield* TestEngine.advance("1 second")
      expect((yield* findings).problems).toEqual([
        expect.stringMatching(/^200 schedules of type "report".* and 197 more\.$/),
      ])
    },
  ),
)
