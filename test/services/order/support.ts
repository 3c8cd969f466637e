import { Effect, Layer, Schema } from "effect"
import { Job, JobError, Jobs } from "../../../src/index.ts"

const Plan = Schema.Struct({
  name: Schema.String,
  seconds: Schema.optional(Schema.Finite),
  /** How its first runs end. After these it succeeds. */
  ends: Schema.optional(Schema.Array(Schema.Literals(["retry", "fail", "snooze", "skip"]))),
})

export const Step = Job.make("step", { payload: Plan, result: Schema.String })
export const Other = Job.make("other", { payload: Plan, result: Schema.String, priority: 5 })
export const Strict = Job.make("strict", { payload: Plan, result: Schema.String, haltSequence: true })

/** Handlers that do as their payload says. `events` has "a" for each start of the job named so, and "/a" for its end. */
export const makeSteps = () => {
  const events: Array<string> = []
  const app = Layer.mergeAll(
    Layer.empty,
    ...[Step, Other, Strict].map((type) =>
      type.toLayer(
        Effect.fnUntraced(function* ({ name, seconds = 0, ends = [] }, run) {
          const end = ends[events.filter((event) => event === name).length]
          events.push(name)
          if (seconds > 0) yield* Effect.sleep(seconds * 1000)
          events.push(`/${name}`)
          if (end === "snooze") return yield* run.snooze("1 minute")
          if (end === "skip") return yield* run.skip("Not needed.")
          if (end === undefined) return name
          return yield* new JobError({ class: end === "fail" ? "permanent" : "transient", message: `${name} broke` })
        }),
      ),
    ),
  )
  return { app, events, starts: () => events.filter((event) => !event.startsWith("/")) }
}

export const statesOf = (jobs: ReadonlyArray<{ readonly id: number }>) =>
  Effect.forEach(jobs, ({ id }) => Effect.map(Jobs.get(id), ({ state }) => state))

export const whyCodes = (id: number) => Effect.map(Jobs.why(id), ({ reasons }) => reasons.map(({ code }) => code))
