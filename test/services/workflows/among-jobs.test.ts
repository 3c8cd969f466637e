import { describe, expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Activity, DurableDeferred, Workflow } from "effect/workflow"
import { Batches, Job, JobError, Jobs } from "../../../src/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { Workflows } from "../../../src/workflow.ts"
import { anyDatabase } from "../../support/databases.ts"
import { times } from "../../support/scenario.ts"
import { makeSteps, statesOf, Step } from "../order/support.ts"
import { act, decline, Go, Main, recorder, send, sleep, workflowsOn } from "./support.ts"

const scenario = workflowsOn(anyDatabase)

describe("an execution among other jobs", () => {
  it.effect("reads its parents' typed results, and its dependants read its own", () => {
    const Count = Job.make("count", { result: Schema.BigInt })
    const Double = Workflow.make("Double", { payload: {}, success: Schema.BigInt, idempotencyKey: () => "one" })
    const Report = Job.make("report", { result: Schema.BigInt })
    const counted = Effect.flatMap(Workflows.current, ({ results }) => results(Count))
    const app = Layer.mergeAll(
      Count.toLayer(() => Effect.succeed(21n)),
      Double.toLayer(() =>
        Activity.make({ name: "read", success: Schema.Array(Schema.BigInt), execute: counted }).pipe(
          Effect.tap(() => sleep("nap", "1 day")),
          Effect.map(([count]) => count! * 2n),
        ),
      ),
      Report.toLayer((_, run) => Effect.map(run.results(Workflows.job(Double)), ([double]) => double! + 1n)),
    )
    return scenario(app, function* () {
      const [, , report] = yield* Jobs.enqueueMany([
        Count.request({}, { ref: "count" }),
        Workflows.job(Double).request({}, { ref: "double", after: ["count"] }),
        Report.request({}, { after: ["double"] }),
      ])
      yield* TestEngine.advance("1 day")
      expect(yield* Report.await(report!.id)).toBe(43n)
    })
  })

  it.effect(
    "holds its sequence and its dependants until a cancel has been compensated, and a retry revives them",
    () => {
      const { app, starts } = makeSteps()
      const { step } = recorder()
      const code = Main.toLayer(() =>
        step("reserve").pipe(
          Workflow.withCompensation(() => sleep("release", "1 hour")),
          Effect.andThen(DurableDeferred.await(Go)),
        ),
      )
      return scenario(Layer.merge(app, code), function* () {
        const jobs = yield* act(
          Jobs.enqueueMany([
            Workflows.job(Main).request({ id: "1" }, { ref: "main", sequence: "s" }),
            Step.request({ name: "next" }, { sequence: "s" }),
            Step.request({ name: "dependant" }, { after: ["main"] }),
          ]),
        )
        expect(yield* act(Jobs.cancel([jobs[0]!.id]))).toEqual([jobs[0]!.id])
        expect(yield* statesOf(jobs)).toEqual(["scheduled", "blocked", "blocked"])
        yield* TestEngine.advance("1 hour")
        expect(yield* statesOf(jobs)).toEqual(["cancelled", "succeeded", "skipped"])

        const id = yield* Main.executionId({ id: "1" })
        yield* act(Workflows.retry(id))
        yield* send(id, "go")
        expect(starts()).toEqual(["next", "dependant"])
      })
    },
  )

  it.effect("is interrupted and compensated with its batch, which ends after that", () => {
    const { app, starts } = makeSteps()
    const { step } = recorder()
    const code = Main.toLayer(({ id }) =>
      step("reserve").pipe(
        Workflow.withCompensation(() =>
          Effect.orDie(step("release", Effect.orDie(Step.enqueue({ name: `undo ${id}` })))),
        ),
        Effect.andThen(id === "busy" ? step("slow", Effect.sleep("5 minutes")) : DurableDeferred.await(Go)),
      ),
    )
    return scenario(Layer.merge(app, code), function* () {
      const items = ["busy", "idle"].map((id) => Workflows.job(Main).request({ id }))
      const { id } = yield* act(Batches.create({ name: "Orders", items }))
      yield* act(Batches.cancel(id))
      expect(starts().toSorted()).toEqual(["undo busy", "undo idle"])
      expect(yield* Batches.get(id)).toMatchObject({ state: "cancelled", total: 2, completed: 0, failed: 0 })
      expect((yield* Workflows.list()).items).toMatchObject(times(2, () => ({ state: "cancelled" })))
    })
  })

  it.effect("enqueues its onFailure job and halts its sequence when it fails", () => {
    const Tell = Job.make("tell", { payload: Job.Failure })
    const Strict = Main.annotate(Workflows.Policy, { onFailure: Tell, haltSequence: true })
    const app = Layer.merge(
      Strict.toLayer(() => decline()),
      Tell.toLayer(() => Effect.void),
    )
    return scenario(app, function* () {
      const orders = ["1", "2"].map((id) => ({ payload: { id }, sequence: "s" }))
      expect(yield* statesOf(yield* act(Workflows.job(Strict).enqueueMany(orders)))).toEqual(["failed", "blocked"])
      expect(yield* TestEngine.runs(Tell)).toMatchObject([{ payload: { type: "workflow:Main", payload: { id: "1" } } }])
    })
  })

  it.effect("keeps order in one batch with sequences, dependants, limits and calls of many, through crashes", () => {
    const [accounts, entries] = [6, 4]
    const Post = Job.make("post", { payload: Schema.String, result: Schema.String, concurrency: { perTenant: 2 } })
    const Close = Job.make("close", { result: Schema.Array(Schema.String) })
    const Done = Job.make("done")
    const Audit = Main.annotate(Workflows.Policy, { rate: { limit: 2, per: "1 second" } })
    const log: Array<string> = []
    const write = (entry: string) => Effect.sync(() => void log.push(entry))
    const app = Layer.mergeAll(
      Post.toLayerMany({ size: 4, wait: "1 second" }, (jobs) =>
        Effect.forEach(
          jobs,
          (job) =>
            job.settle(
              job.payload.endsWith("/0") && job.run.attempt === 1
                ? new JobError({ class: "transient", message: "Busy." })
                : Effect.as(write(job.payload), job.payload),
            ),
          { discard: true },
        ),
      ),
      Audit.toLayer(({ id }) =>
        Effect.andThen(sleep("wait", "2 minutes"), Activity.make({ name: "audit", execute: write(id) })).pipe(
          Effect.as(id),
        ),
      ),
      Close.toLayer((_, run) => run.results(Post)),
      Done.toLayer((_, run) => Effect.succeed(run.finishedBatch)),
    )
    const namesOf = (account: number) => times(entries, (entry) => `${account}/${entry}`)
    const items = times(accounts, (account) => {
      const tenant = `tenant ${account % 2}`
      const inLine = namesOf(account).map((ref, entry) => {
        const options = { tenant, ref, sequence: `account ${account}` }
        return entry === 1 ? Workflows.job(Audit).request({ id: ref }, options) : Post.request(ref, options)
      })
      return [Close.request({}, { tenant, after: namesOf(account) }), ...inLine]
    }).flat()
    return scenario(
      app,
      function* () {
        yield* Batches.create({ name: "Month", items, followUp: Done.request({}) })
        yield* Effect.replicateEffect(Effect.andThen(TestEngine.advance("30500 millis"), TestEngine.crash()), 3)
        yield* TestEngine.advance("1 day")
        const logged = times(accounts, (account) => log.filter((entry) => entry.startsWith(`${account}/`)))
        expect(logged).toEqual(times(accounts, namesOf))
        const closed = (yield* TestEngine.runs(Close)).map(({ result }) => String(result))
        expect(closed.toSorted()).toEqual(times(accounts, (n) => String(namesOf(n).toSpliced(1, 1))).toSorted())
        expect(yield* TestEngine.runs(Done)).toMatchObject([
          { result: { state: "succeeded", completed: items.length } },
        ])
      },
      { instances: 2 },
    )
  })
})
