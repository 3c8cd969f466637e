import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { SqlClient } from "effect/sql"
import { DurableDeferred, Workflow } from "effect/workflow"
import { ApiClient, Http } from "../../../src/http.ts"
import {
  Batches,
  Groups,
  Job,
  JobError,
  Jobs,
  Outbox,
  Recipients,
  Schedules,
  Source,
  Switches,
  Tenants,
} from "../../../src/index.ts"
import { ControlsApi } from "../../../src/programs/http/api/controls.ts"
import { JobsApi } from "../../../src/programs/http/api/jobs.ts"
import { WorkflowsApi } from "../../../src/programs/http/api/workflows.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { Workflows } from "../../../src/workflow.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { scenarioOn, times } from "../../support/scenario.ts"
import { rowsWith, tablesOf } from "./stored-text.ts"

const Work = Job.make("work")
const Refuse = Job.make("refuse")
const Hang = Job.make("hang", { timeout: "1 day" })
const Crawl = Job.make("crawl", { limitKey: "host", rate: { limit: 1, per: "1 hour", by: "key" } })
const Order = Workflow.make("Order", { payload: { id: Schema.String }, idempotencyKey: ({ id }) => id })

const app = Layer.mergeAll(
  Work.toLayer((payload, run) => Effect.sync(() => (run.log(JSON.stringify(payload)), payload))),
  Refuse.toLayer((payload) => Effect.fail(new JobError({ class: "permanent", message: JSON.stringify(payload) }))),
  Hang.toLayer((payload, run) => Effect.andThen(run.saveCheckpoint(payload), Effect.never)),
  Crawl.toLayer(() => Effect.void),
  Order.toLayer(() => DurableDeferred.await(DurableDeferred.make("paid"))),
).pipe(Layer.provideMerge(Workflows.layer))

/** Leaves a tenant's text in every kind of place that the engine has. */
const live = Effect.fnUntraced(function* (tenant: string) {
  const secret = { secret: `${tenant}-secret` }
  yield* Tenants.setName(tenant, `${tenant} Kft.`)
  yield* Recipients.save({ id: `user${tenant.length}`, email: "a@example.com", tenants: [tenant] })
  yield* Groups.add("customers", [tenant])
  yield* Work.enqueue({ ...secret, padding: "x".repeat(100_000) }, { tenant, notify: "a@example.com" })
  const refused = yield* Refuse.enqueue(secret, { tenant })
  const hanging = yield* Hang.enqueue(secret, { tenant, sequence: secret.secret })
  yield* Work.enqueue(secret, { tenant, sequence: secret.secret })
  yield* Work.enqueue(secret, { tenant, after: [hanging.id], afterAnyEnd: true })
  yield* Work.enqueue(secret, { tenant, key: secret.secret, delay: "1 day" })
  yield* Crawl.enqueueMany(times(2, () => ({ tenant, payload: { host: secret.secret } })))
  yield* Batches.create({ name: secret.secret, tenant, items: [Work.request(secret), Hang.request(secret)] })
  const schedule = yield* Schedules.set(Refuse, { key: secret.secret, tenant, every: "1 minute", payload: secret })
  yield* Outbox.add({ to: ["a@example.com"], subject: secret.secret, text: "", tenants: [tenant] })
  yield* (yield* ApiClient.for(WorkflowsApi)).start({
    payload: { workflow: "Order", payload: { id: secret.secret }, tenant },
  })
  yield* (yield* ApiClient.for(ControlsApi)).setWeight({ params: { tenant }, payload: { weight: 2 } })
  yield* TestEngine.advance("3 minutes")
  yield* (yield* ApiClient.for(JobsApi)).retryMany({ payload: { filter: { tenant } } })
  yield* Schedules.backfill(schedule.id, { from: new Date("2026-01-04T23:58Z"), to: new Date("2026-01-04T23:59Z") })
  yield* TestEngine.settle
  return refused
})

const auditLine = (actor: string) => [expect.stringMatching(`^cronqueue.audit: .*${actor},tenant.erase,cobalt,`)]

describeOnBoth("erasing a tenant", (database) => {
  it.effect("leaves its text in the audit log's one line alone, and other tenants as they were", () =>
    scenarioOn(database)(app, function* () {
      yield* Schedules.set(Work, { key: "for all", group: "customers", every: "1 minute" })
      yield* Effect.provide(Effect.andThen(live("cobalt"), live("zinc")), Http.inProcess())
      expect(tablesOf(yield* rowsWith("cobalt")).length).toBeGreaterThanOrEqual(15)
      const others = (rows: ReadonlyArray<string>) => rows.filter((row) => !row.includes("cobalt")).toSorted()
      const before = others(yield* rowsWith("zinc"))

      const erasure = yield* TestEngine.run(Tenants.erase("cobalt", { by: "Anna" }))
      expect(erasure).toMatchObject({ finished: true, sources: [], groups: [] })
      expect(erasure.held).toContainEqual(expect.objectContaining({ table: "cronqueue.execution", rows: 1 }))
      expect(others(yield* rowsWith("zinc"))).toEqual(before)

      yield* TestEngine.advance("2 minutes")
      yield* TestEngine.run(Tenants.erase("cobalt"))
      expect(yield* rowsWith("cobalt")).toEqual(auditLine("Anna"))
    }),
  )
})

const scenario = scenarioOn(anyDatabase)

it.effect(
  "an erasure that an eraser's failure and a crash cut short keeps the tenant paused, and is finished later",
  () => {
    const files = { reachable: false, erased: [] as Array<string> }
    const eraser = Tenants.eraser("files", {
      erase: (tenant) =>
        Effect.suspend(() => (files.reachable ? Effect.succeed(files.erased.push(tenant)) : Effect.fail("No disk."))),
    })
    return scenario(Layer.merge(app, eraser), function* () {
      yield* Work.enqueue({}, { tenant: "cobalt" })
      yield* TestEngine.settle
      const failure = yield* Effect.flip(TestEngine.run(Tenants.erase("cobalt")))
      expect(failure).toMatchObject({ _tag: "EraserFailed", eraser: "files" })
      expect(yield* Switches.pauses).toMatchObject([{ kind: "tenant", name: "cobalt" }])
      yield* Work.enqueue({}, { tenant: "cobalt" })

      files.reachable = true
      yield* TestEngine.crash({ downFor: "1 minute" })
      yield* TestEngine.advance("1 minute")
      expect(files.erased).toEqual(["cobalt"])
      expect(yield* rowsWith("cobalt")).toEqual(auditLine("library"))
    })
  },
)

it.effect("an erasure waits for an eraser that only another instance has", () =>
  scenario(app, function* () {
    const sql = yield* SqlClient.SqlClient
    yield* sql`insert into cronqueue.eraser values ('elsewhere', cronqueue.now())`
    yield* Work.enqueue({}, { tenant: "cobalt" })
    expect(yield* TestEngine.run(Tenants.erase("cobalt", { wait: "1 second" }))).toMatchObject({ finished: false })
    yield* sql`update cronqueue.erasure set pending = '{}'`
    yield* TestEngine.advance("10 seconds")
    expect(yield* rowsWith("cobalt")).toEqual(auditLine("library"))
  }),
)

it.effect("an erasure names the source that brings the tenant back, and frees other tenants' jobs that waited", () => {
  const source = Source.make("customers", Work, Effect.succeed([{ key: "a", tenant: "cobalt", every: "1 hour" }]))
  return scenario(Layer.merge(app, source), function* () {
    const parent = yield* Work.enqueue({}, { tenant: "cobalt", delay: "1 day" })
    const child = yield* Work.enqueue({}, { tenant: "zinc", after: [parent.id], afterAnyEnd: true })
    expect(yield* TestEngine.run(Tenants.erase("cobalt"))).toMatchObject({ finished: true, sources: ["customers"] })
    yield* TestEngine.advance("2 minutes")
    expect(yield* Jobs.get(child.id)).toMatchObject({ state: "succeeded" })
    expect(yield* Schedules.list({ tenant: "cobalt" })).toHaveLength(1)
  })
})

it.effect("a mail that names no tenants goes if it has the erased one's name, and stays if only a word begins so", () =>
  scenario(app, function* () {
    yield* Tenants.setName("c1", "C++ (Új) Bt")
    for (const text of ["For C++ (Új) Bt.", "For C++ (Új) Btk.", "For C Új Bt"])
      yield* Outbox.add({ to: ["a@example.com"], subject: "News", text })
    yield* TestEngine.run(Tenants.erase("c1"))
    expect((yield* Outbox.list({})).map(({ text }) => text)).toEqual(["For C Új Bt", "For C++ (Új) Btk."])
  }),
)

it.effect("empty text, which marks the jobs of no tenant, cannot be erased", () =>
  scenario(app, function* () {
    const { id } = yield* Work.enqueue({})
    expect(yield* Effect.flip(Tenants.erase(""))).toMatchObject({ _tag: "InvalidSetting" })
    expect(yield* Jobs.get(id)).toMatchObject({ id })
  }),
)
