// `cronqueue/async` may not mention Effect, so it repeats the engine's options. `npm run typecheck` compares the two here.
import { describe, expectTypeOf, it } from "vitest"
import type * as Plain from "../../src/async/index.ts"
import type * as Engine from "../../src/index.ts"

type Differing<A, B> = Exclude<keyof A, keyof B> | Exclude<keyof B, keyof A>

describe("cronqueue/async has the engine's options", () => {
  it("to enqueue, of the same types apart from durations", () => {
    type Durations = "delay" | "maxWait"
    expectTypeOf<keyof Plain.EnqueueOptions>().toEqualTypeOf<keyof Engine.EnqueueOptions>()
    expectTypeOf<Omit<Plain.EnqueueOptions, Durations>>().toEqualTypeOf<Omit<Engine.EnqueueOptions, Durations>>()
    expectTypeOf<Plain.EnqueueOptions>().toExtend<Engine.EnqueueOptions>()
  })

  it("for a job type, apart from those that take a Schedule or name Effect's errors", () => {
    type Internal = "exactNumbers"
    expectTypeOf<Differing<Plain.JobOptions, Engine.JobOptions<unknown, unknown, string>>>().toEqualTypeOf<
      "retry" | "backoff" | "errors" | "error" | Internal
    >()
  })

  it("for a schedule", () => {
    expectTypeOf<keyof Plain.Entry>().toEqualTypeOf<keyof Engine.Entry<unknown>>()
  })
})
