import { expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { ApiClient, Http } from "../../../src/http.ts"
import { Job, JobError, Jobs, Notifications, Outbox } from "../../../src/index.ts"
import { BatchesApi } from "../../../src/programs/http/api/batches.ts"
import { ControlsApi } from "../../../src/programs/http/api/controls.ts"
import { JobsApi } from "../../../src/programs/http/api/jobs.ts"
import { NotificationsApi } from "../../../src/programs/http/api/notifications.ts"
import { EntitlementsApi, GroupsApi, RecipientsApi } from "../../../src/programs/http/api/people.ts"
import { SystemApi } from "../../../src/programs/http/api/system.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"

const Work = Job.make("work", { switch: "work" })

/** A job whose payload is "flaky" fails on its first run only. */
const served = (database = anyDatabase) => {
  const failedOnce = new Set<number>()
  const app = Work.toLayer((payload, run) =>
    Effect.suspend(() => {
      if (payload !== "flaky" || failedOnce.has(run.id)) return Effect.sync(() => run.report({ found: 2 }))
      failedOnce.add(run.id)
      return Effect.fail(new JobError({ class: "permanent", message: "No such account." }))
    }),
  )
  const engine = TestEngine.layer(app, { database, start: "2027-03-01T08:00:30Z" })
  return Effect.provide(Layer.provideMerge(Http.inProcess({ actor: "operator" }), engine))
}

const auditLog = Effect.gen(function* () {
  const { items } = yield* (yield* ApiClient.for(SystemApi)).audit({ query: {} })
  return items.map(({ actor, action, target }) => `${actor} ${action} ${target}`).toReversed()
})

const messageOf = <A, E extends { message: string }>(call: Effect.Effect<A, E>) =>
  Effect.map(Effect.flip(call), ({ message }) => message)

describeOnBoth("the API", (database) => {
  it.effect("retries a failed job under its id, and the overview and the audit log follow", () =>
    Effect.gen(function* () {
      const [jobs, system] = [yield* ApiClient.for(JobsApi), yield* ApiClient.for(SystemApi)]
      const { id } = yield* jobs.enqueue({ payload: { type: "work", payload: "flaky", tenant: "acme", key: "k" } })
      const later = yield* jobs.enqueue({ payload: { type: "work", tenant: "acorn", delaySeconds: 3600 } })
      yield* TestEngine.settle
      expect((yield* jobs.list({ query: { state: "failed" } })).items).toMatchObject([
        { id, error: "No such account.", key: "k" },
      ])
      expect((yield* system.counts()).counts).toMatchObject({ failed: 1, succeeded: 0, scheduled: 1 })

      yield* TestEngine.advance("1 minute")
      yield* jobs.retry({ params: { id } })
      yield* TestEngine.settle
      const job = yield* jobs.get({ params: { id } })
      expect(job).toMatchObject({
        state: "succeeded",
        error: null,
        found: 2,
        runs: [{ outcome: "failed" }, { outcome: "succeeded" }],
      })
      expect(yield* messageOf(jobs.retry({ params: { id } }))).toContain("it succeeded")
      expect(yield* messageOf(jobs.cancel({ params: { id } }))).toContain("already ended")

      expect(yield* system.overview()).toMatchObject({
        counts: { failed: 0, succeeded: 1, scheduled: 1, ready: 0 },
        approximate: [],
        types: [{ type: "work", scheduled: 1, workers: 1, oldestWaitMs: null }],
        tenants: [{ tenant: "acorn", scheduled: 1 }],
      })
      const { points } = yield* system.chart({ query: { type: "work" } })
      expect(points).toHaveLength(60)
      expect(points.slice(-3)).toMatchObject([
        { succeeded: 0, failed: 0, waitMs: null },
        { at: new Date("2027-03-01T08:00Z"), failed: 1 },
        { at: new Date("2027-03-01T08:01Z"), succeeded: 1, waitMs: 0 },
      ])
      expect((yield* system.chart({ query: { range: "7d" } })).points.at(-1)).toMatchObject({ succeeded: 1, failed: 1 })
      expect(yield* system.tenants({ query: { prefix: "ac" } })).toEqual(["acme", "acorn"])
      expect(yield* system.tenants({ query: { prefix: "acm" } })).toEqual(["acme"])

      expect(yield* jobs.cancel({ params: { id: later.id } })).toMatchObject({ state: "cancelled" })
      expect(yield* auditLog).toEqual([`operator job.retry job ${id}`, `operator job.cancel job ${later.id}`])
    }).pipe(served(database)),
  )
})

it.effect("cancels and retries all that match a filter, past one page, and nothing else", () =>
  Effect.gen(function* () {
    const jobs = yield* ApiClient.for(JobsApi)
    const many = (count: number, tenant: string) =>
      Array.from({ length: count }, () => ({ type: "work", tenant, delaySeconds: 60 }))
    const { jobs: spared } = yield* jobs.enqueueMany({ payload: { jobs: many(2, "other") } })
    yield* jobs.enqueueMany({ payload: { jobs: many(1500, "acme") } })

    expect(yield* jobs.cancelMany({ payload: { filter: { tenant: "acme" } } })).toEqual({ changed: 1500 })
    expect((yield* Jobs.list({ state: "scheduled" })).items).toHaveLength(2)
    expect(yield* jobs.retryMany({ payload: { filter: { tenant: "acme" } } })).toEqual({ changed: 0 })
    expect(yield* jobs.retryMany({ payload: { filter: { state: "cancelled" } } })).toEqual({ changed: 1500 })
    expect(yield* jobs.cancelMany({ payload: { ids: [spared[0]!.id, 99_999] } })).toEqual({ changed: 1 })
    expect(yield* auditLog).toEqual([
      "operator job.cancel 1,500 jobs",
      "operator job.retry 1,500 jobs",
      "operator job.cancel 1 job",
    ])
  }).pipe(served()),
)

it.effect("fills, closes, follows and retries a batch", () =>
  Effect.gen(function* () {
    const [batches, jobs] = [yield* ApiClient.for(BatchesApi), yield* ApiClient.for(JobsApi)]
    const { id } = yield* batches.create({
      payload: { name: "import", tenant: "acme", open: true, items: [{ type: "work" }] },
    })
    const params = { id }
    yield* jobs.enqueue({ payload: { type: "work", payload: "flaky", batch: id } })
    yield* batches.close({ params })
    yield* TestEngine.settle
    expect(yield* batches.get({ params })).toMatchObject({
      state: "failed",
      total: 2,
      completed: 1,
      failed: 1,
      found: 2,
    })
    expect(yield* messageOf(batches.cancel({ params }))).toContain("already ended as failed")

    yield* batches.retry({ params })
    yield* TestEngine.settle
    const other = yield* batches.create({ payload: { name: "later", items: [{ type: "work", delaySeconds: 60 }] } })
    expect(yield* batches.cancel({ params: { id: other.id } })).toMatchObject({ state: "cancelled", skipped: 1 })
    expect(yield* messageOf(batches.create({ payload: { name: "x", followUp: { type: "wrok" } } }))).toContain(`"wrok"`)

    const first = yield* batches.list({ query: { limit: 1 } })
    expect(yield* batches.list({ query: { cursor: first.nextCursor! } })).toMatchObject({
      items: [{ id, state: "succeeded", completed: 2 }],
      nextCursor: null,
    })
    expect((yield* jobs.list({ query: { batch: id } })).items).toHaveLength(2)
  }).pipe(served()),
)

it.effect("holds jobs by a switch or a pause until it is lifted, and refuses a mistyped switch", () =>
  Effect.gen(function* () {
    const controls = yield* ApiClient.for(ControlsApi)
    const pause = { params: { kind: "tenant", name: "acme" } } as const
    expect(yield* messageOf(controls.setSwitch({ params: { name: "mastr" }, payload: { on: false } }))).toContain(
      `"master"?`,
    )
    yield* controls.setSwitch({ params: { name: "work" }, payload: { on: false } })
    yield* controls.pause(pause)
    expect(yield* controls.pauses()).toMatchObject([pause.params])
    const { id } = yield* Work.enqueue(null, { tenant: "acme" })
    const state = Effect.andThen(
      TestEngine.settle,
      Effect.map(Jobs.get(id), (job) => job.state),
    )

    yield* controls.setSwitch({ params: { name: "work" }, payload: { on: true } })
    expect(yield* state).toBe("ready")
    yield* controls.resume(pause)
    expect(yield* state).toBe("succeeded")
    yield* controls.setWeight({ params: { tenant: "acme" }, payload: { weight: 3 } })
    expect((yield* controls.weights({ query: {} })).items).toEqual([{ tenant: "acme", weight: 3 }])
    expect((yield* auditLog).map((line) => line.split(" ")[1])).toEqual([
      "switch.set",
      "tenant.pause",
      "switch.set",
      "tenant.resume",
      "weight.set",
    ])
  }).pipe(served()),
)

it.effect("fills the tables of entitlements, groups and recipients, and keeps each inbox's read state apart", () =>
  Effect.gen(function* () {
    const entitlements = yield* ApiClient.for(EntitlementsApi)
    for (const feature of ["b", "a", "c"]) yield* entitlements.grant({ params: { user: "7", feature }, payload: {} })
    yield* entitlements.revoke({ params: { user: "7", feature: "c" } })
    expect(yield* messageOf(entitlements.revoke({ params: { user: "7", feature: "c" } }))).toContain("no entitlement")
    const first = yield* entitlements.list({ query: { limit: 1 } })
    const second = yield* entitlements.list({ query: { limit: 1, cursor: first.nextCursor! } })
    expect([first, second]).toMatchObject([
      { items: [{ feature: "a" }] },
      { items: [{ feature: "b" }], nextCursor: null },
    ])

    const groups = yield* ApiClient.for(GroupsApi)
    yield* groups.add({ params: { name: "vip" }, payload: { tenants: ["a", "b"] } })
    expect(yield* groups.remove({ params: { name: "vip" }, payload: { tenants: ["a"] } })).toEqual({
      name: "vip",
      tenants: ["b"],
    })

    const recipients = yield* ApiClient.for(RecipientsApi)
    yield* recipients.save({ params: { id: "7" }, payload: { email: "seven@example.com", tenants: ["acme"] } })
    expect(yield* recipients.save({ params: { id: "7" }, payload: { locale: "hu" } })).toMatchObject({
      tenants: ["acme"],
      locale: "hu",
    })

    const inbox = yield* ApiClient.for(NotificationsApi)
    for (const tenant of ["acme", "other"]) yield* Notifications.send({ title: tenant, message: "Done.", tenant })
    yield* TestEngine.settle
    expect((yield* inbox.list({ query: { user: "7" } })).items).toMatchObject([{ tenant: "acme", readAt: null }])
    expect(yield* inbox.markRead({ payload: { user: "7", tenant: "other" } })).toEqual({ unread: 1 })
    expect(yield* inbox.unread({ query: { user: "7", tenant: "other" } })).toEqual({ unread: 0 })
    expect(yield* inbox.markRead({ payload: { user: "7" } })).toEqual({ unread: 0 })
    expect(yield* inbox.unread({ query: {} })).toEqual({ unread: 2 })

    for (const subject of ["old", "new"]) yield* Outbox.add({ to: ["seven@example.com"], subject, text: "" })
    const { nextCursor } = yield* inbox.outbox({ query: { limit: 1 } })
    expect((yield* inbox.outbox({ query: { cursor: nextCursor! } })).items).toMatchObject([{ subject: "old" }])
    yield* recipients.remove({ params: { id: "7" } })
    expect((yield* recipients.list({ query: {} })).items).toEqual([])
  }).pipe(served()),
)

it.effect("a job whose type is not to be retried by hand is not, alone, in bulk or in its batch", () => {
  const Once = Job.make("once", { retryByHand: false })
  const app = Once.toLayer(() => Effect.fail(new JobError({ class: "permanent", message: "No." })))
  return Effect.gen(function* () {
    const [jobs, batches] = [yield* ApiClient.for(JobsApi), yield* ApiClient.for(BatchesApi)]
    const batch = yield* batches.create({ payload: { name: "One", items: [{ type: "once" }] } })
    yield* TestEngine.settle
    const params = { id: (yield* Jobs.list()).items[0]!.id }
    expect(yield* messageOf(jobs.retry({ params }))).toContain('jobs of the type "once" never are')
    expect(yield* jobs.retryMany({ payload: { filter: {} } })).toEqual({ changed: 0 })
    expect(yield* batches.retry({ params: { id: batch.id } })).toMatchObject({ failed: 1 })
    expect((yield* jobs.why({ params })).reasons).toMatchObject([{ code: "failed", remedy: null }])
  }).pipe(
    Effect.provide(
      Layer.provideMerge(Http.inProcess({ actor: "operator" }), TestEngine.layer(app, { database: anyDatabase })),
    ),
  )
})
