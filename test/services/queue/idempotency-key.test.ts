import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { SqlClient } from "effect/sql"
import { Job, JobError, Jobs } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { describeOnBoth } from "../../support/databases.ts"

const execute = (statement: string) => SqlClient.SqlClient.use((sql) => sql.unsafe(statement))

describeOnBoth("a job's idempotency key", (database) => {
  const Send = Job.make("send")
  const recording = (keys: Array<string>, then: Effect.Effect<unknown, JobError, never> | undefined = Effect.void) =>
    Effect.provide(
      TestEngine.layer(
        Send.toLayer((_, run) =>
          Effect.flatMap(Effect.orDie(Jobs.idempotencyKey(run.id)), (key) => (keys.push(key), then)),
        ),
        { database },
      ),
    )

  it.effect("is the same on every attempt, and after a retry", () => {
    const keys: Array<string> = []
    return Effect.gen(function* () {
      const { id } = yield* Jobs.enqueue({ type: "send", key: "one" })
      yield* TestEngine.advance("5 minutes")
      yield* Jobs.retry([id])
      yield* TestEngine.settle
      expect(keys).toEqual(Array(3).fill(keys[0]))
    }).pipe(recording(keys, Effect.fail(new JobError({ class: "other", message: "No" }))))
  })

  it.effect("is new where an id comes again, after a restore or in another installation", () =>
    Effect.gen(function* () {
      const keyOfFirstJob = Effect.gen(function* () {
        yield* execute("delete from cronqueue.job")
        yield* execute("select setval('cronqueue.job_id', 1, false)")
        const { id } = yield* Jobs.enqueue({ type: "unhandled" })
        return yield* Jobs.idempotencyKey(id)
      })
      const first = yield* keyOfFirstJob
      yield* TestEngine.advance("1 second")
      const restored = yield* keyOfFirstJob
      yield* execute("update cronqueue.migration set applied_at = applied_at + interval '1 microsecond'")
      const keys = [first, restored, yield* keyOfFirstJob]
      expect(keys).toEqual(Array(3).fill(expect.stringMatching(/^job_1_[0-9a-f]{24}$/)))
      expect(new Set(keys).size).toBe(3)
    }).pipe(recording([])),
  )

  it.effect("is new for the run that a replacement gets, even with the same payload", () => {
    const keys: Array<string> = []
    const request = { type: "send", key: "one", replace: true }
    return Effect.gen(function* () {
      yield* Jobs.enqueue(request)
      yield* TestEngine.advance("1 second")
      yield* Jobs.enqueue(request)
      yield* TestEngine.advance("1 minute")
      expect([keys.length, new Set(keys).size]).toEqual([2, 2])
    }).pipe(recording(keys, Effect.sleep("10 seconds")))
  })
})
