import { expect, it } from "@effect/vitest"
import { Data, Effect, Layer, Schema } from "effect"
import { Job, Jobs } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { code: Schema.String, until: Schema.Date }) {}
class Down extends Data.TaggedError("Down")<{ password: string }> {}

const until = new Date("2027-01-01T00:00:00Z")
const Charge = Job.make("charge", {
  payload: Schema.Literals(["declined", "down"]),
  error: Declined,
  errors: { Declined: "transient", Down: "permanent" },
})
const Text = Job.make("text", { payload: Schema.Int, result: Schema.String })

const app = Layer.merge(
  Charge.toLayer((how, run) =>
    Effect.fail(
      how === "down" ? new Down({ password: "hunter2" }) : new Declined({ code: `try ${run.attempt}`, until }),
    ),
  ),
  Text.toLayer(async (length) => "x".repeat(length)),
)

describeOnBoth("awaiting a job", (database) => {
  const scenario = scenarioOn(database)

  it.effect("fails with its last error, typed, where the type has a Schema for it", () =>
    scenario(app, function* () {
      const declined = yield* Charge.enqueue("declined")
      const error = yield* TestEngine.run(Effect.flip(Charge.await(declined.id)))
      expect(error).toBeInstanceOf(Declined)
      expect(error).toMatchObject({ code: "try 3", until })

      const down = yield* Charge.enqueue("down")
      const other = yield* TestEngine.run(Effect.flip(Charge.await(down.id)))
      expect(other).toMatchObject({ _tag: "JobDidNotSucceed", state: "failed" })
      expect(JSON.stringify(yield* Jobs.await(down.id))).not.toContain("hunter2")
    }),
  )

  it.effect("gives a result that is as large as a payload may be, also when many end together", () =>
    scenario(app, function* () {
      const largest = 1024 * 1024 - 2
      const jobs = yield* Text.enqueueMany(times(10, () => ({ payload: largest })))
      yield* TestEngine.settle
      for (const { id } of jobs) expect(yield* Text.await(id)).toHaveLength(largest)
    }),
  )

  it.effect("refuses the id of another type's job, whether or not that has ended", () =>
    scenario(app, function* () {
      const jobs = yield* Text.enqueueMany([{ payload: 1 }, { payload: 1, delay: "1 day" }])
      yield* TestEngine.settle
      for (const { id } of jobs) {
        expect((yield* Effect.flip(Charge.await(id))).message).toContain('is of the type "text", not "charge"')
      }
    }),
  )
})
