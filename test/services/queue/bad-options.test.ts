import { expect, it } from "@effect/vitest"
import { Effect, Layer, Logger, Schedule } from "effect"
import { Job, Jobs } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase } from "../../support/databases.ts"
import { scenarioOn } from "../../support/scenario.ts"

/** As plain JavaScript, or a value from the environment, can give them. */
const optionsByType = {
  fine: { timeout: Infinity, attempts: { other: 3 }, concurrency: 2, dependency: "bank", retry: Schedule.forever },
  unreadable: { timeout: "2h" },
  unset: { timeout: Number.NaN },
  computed: { timeout: () => "2h" },
  throwing: {
    timeout: () => {
      throw new Error("no size")
    },
  },
  counts: { attempts: 3, concurrency: "5" },
  mistyped: { concurrency: { perTenent: 1 } },
  waits: { retry: "5 seconds", rate: { per: "1 second" } },
}

it.effect("options that cannot do what they say are warned of once, and the engine still runs", () => {
  const warnings: Array<string> = []
  const logger = Logger.make(({ logLevel, message }) => logLevel === "Warn" && warnings.push(String(message)))
  const handlers = Object.entries(optionsByType).map(([name, options]) =>
    Job.make(name, options as {}).toLayer(() => Effect.sleep("9 minutes")),
  )
  return scenarioOn(anyDatabase)(Layer.mergeAll(Layer.empty, ...handlers), function* () {
    const types = ["unreadable", "computed", "computed", "throwing", "counts"]
    const jobs = yield* Jobs.enqueueMany(types.map((type) => ({ type })))
    yield* TestEngine.advance("10 minutes")
    for (const { id } of jobs) expect(yield* Jobs.get(id)).toMatchObject({ state: "succeeded" })
    expect(warnings.toSorted()).toEqual(
      [
        'timeout of the job type "computed" is "2h", so 600 seconds are used',
        'timeout of the job type "throwing" threw an error, so 600 seconds are used: no size',
        'attempts of the job type "counts" is 3, which is ignored',
        'concurrency of the job type "counts" is "5", which is ignored',
        '"mistyped" has "perTenent", which is ignored. Did you mean "perTenant"?',
        'rate of the job type "waits" has no limit',
        'retry of the job type "waits" is "5 seconds". Give a Schedule',
        'timeout of the job type "unreadable" is "2h", so 600 seconds are used',
        'timeout of the job type "unset" is NaN, so a run that waits for anything times out',
      ].map((text) => expect.stringContaining(text)),
    )
  }).pipe(Effect.provide(Logger.layer([logger])))
})
