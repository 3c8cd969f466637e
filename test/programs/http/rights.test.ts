import { join } from "node:path"
import { expect, it } from "@effect/vitest"
import { Effect, Layer, Redacted, Schema } from "effect"
import { SqlClient } from "effect/sql/SqlClient"
import { DurableDeferred, Workflow } from "effect/workflow"
import { Batches, Groups, Job, JobError, Jobs, Schedules, Switches, Tenants, Users } from "../../../src/index.ts"
import { pluginsPack, Plugins } from "../../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { Workflows } from "../../../src/workflow.ts"
import { call, startServer } from "../../support/api.ts"
import { anyDatabase, describeOnBoth } from "../../support/databases.ts"
import { followEvents, walkRoutes } from "../../support/walk.ts"

const reminders = join(import.meta.dirname, "../../../examples/plugin-reminders")

const Work = Job.make("work", { payload: Schema.Struct({ note: Schema.String, fails: Schema.Boolean }) })
const Approve = Workflow.make("Approve", { payload: { note: Schema.String }, idempotencyKey: ({ note }) => note })

const app = Layer.mergeAll(
  Work.toLayer(({ note, fails }) =>
    fails ? Effect.fail(new JobError({ class: "permanent", message: note })) : Effect.void,
  ),
  Approve.toLayer(() => DurableDeferred.await(DurableDeferred.make("go"))).pipe(Layer.provideMerge(Workflows.layer)),
  pluginsPack.layer,
)

const on = (database = anyDatabase) => Effect.provide(TestEngine.layer(app, { database }))

const traces = /rival/i

/** Something of every kind, with the tenant's name wherever text can go. */
const fill = Effect.fnUntraced(function* (tenant: string) {
  const [fine, failing] = [false, true].map((fails) => ({ note: `${tenant}'s note`, fails }))
  yield* Tenants.setName(tenant, `${tenant} Ltd`)
  yield* Groups.add(`${tenant}-group`, [tenant])
  const failed = yield* Work.enqueue(failing!, { tenant })
  const batch = yield* Batches.create({
    name: `${tenant}'s batch`,
    tenant,
    items: [Work.request(failing!), Work.request(fine!, { delay: "1 day" })],
  })
  yield* Schedules.set(Work, { key: `${tenant}-daily`, tenant, cron: "0 3 * * *", payload: fine! })
  yield* Workflows.start("Approve", { note: tenant }, { tenant })
  yield* TestEngine.settle
  const waiting = yield* Work.enqueue(fine!, { tenant, delay: "1 day", key: "k", sequence: `${tenant}-line` })
  yield* Switches.pause({ tenant })
  return { failed: failed.id, waiting: waiting.id, batch: batch.id }
})

const addUser = Effect.fnUntraced(function* (...user: Parameters<typeof Users.add>) {
  const { name } = yield* Users.add(...user)
  return { authorization: `Bearer ${Redacted.value((yield* Users.createToken(name)).token)}` }
})

const rowsOf = Effect.fnUntraced(function* (tenant: string) {
  const sql = yield* SqlClient
  return yield* Effect.forEach(
    ["job", "history", "batch", "schedule", "execution", "notification"],
    (table) => sql`select t::text from cronqueue.${sql(table)} t where tenant = ${tenant} order by 1`,
  )
})

describeOnBoth("rights", (database) => {
  it.effect("no route of the engine shows or changes anything of another tenant, whatever the role", () =>
    Effect.gen(function* () {
      const admin = yield* addUser("owner", { role: "admin" })
      const operator = yield* addUser("bea", { role: "operator", groups: ["acme-group"] })
      const viewer = yield* addUser("client", { role: "viewer", tenants: ["acme"] })
      const [rival, own] = [yield* fill("rival"), yield* fill("acme")]
      yield* Work.enqueue({ note: "a global job about the rival", fails: true })
      const dependant = yield* Work.enqueue({ note: "", fails: false }, { tenant: "acme", after: [rival.waiting] })
      const mixed = yield* Batches.create({
        name: "mixed",
        tenant: "acme",
        items: [Work.request({ note: "rival", fails: false }, { tenant: "rival" })],
      })
      yield* TestEngine.settle
      const hosted = { name: "clerk", role: "admin", tenants: ["acme"] } as const
      const url = yield* startServer({
        packs: [pluginsPack],
        access: { authenticate: ({ cookies }) => Effect.succeed(cookies["host"] ? hosted : undefined) },
      })
      const before = yield* rowsOf("rival")

      const ask = (path: string, body?: object) => call(`${url}/api/v1${path}`, { headers: operator, body })
      const { counts } = (yield* ask("/overview/counts")).json
      expect(counts).toMatchObject({ failed: 2, blocked: 1 })
      expect((yield* ask(`/jobs/${dependant.id}/graph`)).json.jobs).toMatchObject([{ id: dependant.id, after: [] }])
      expect((yield* ask(`/batches/${mixed.id}/cancel`, {})).status).toBe(403)
      expect((yield* ask(`/batches/${own.batch}/retry`, {})).status).toBe(200)
      expect((yield* ask("/jobs/retry", { ids: [rival.failed, own.failed] })).json).toEqual({ changed: 1 })
      expect((yield* ask("/jobs/cancel-by-key", { type: "work", key: "k", tenant: "rival" })).json).toEqual({
        id: null,
      })

      const telling = yield* Effect.promise(() =>
        walkRoutes({
          url,
          admin,
          users: [
            { role: "operator", headers: operator },
            { role: "viewer", headers: viewer },
            { role: "operator", headers: { cookie: "host=1" } },
          ],
          stranger: { tenant: "rival", group: "rival-group" },
          traces,
        }),
      )
      const lists = ["/jobs", "/batches", "/schedules", "/workflows"]
      expect(telling).toEqual(
        expect.arrayContaining([
          ...lists.flatMap((list) => [list, `${list}/{id}`]),
          "/tenants",
          "/known-tenants",
          "/pauses",
          "/groups",
          "/notifications",
        ]),
      )
      expect((yield* ask("/jobs/cancel", { filter: {} })).json.changed).toBeGreaterThan(0)
      expect(yield* rowsOf("rival")).toEqual(before)
      expect(yield* Switches.pauses).toContainEqual(expect.objectContaining({ name: "rival" }))
    }).pipe(on(database)),
  )
})

it.effect("the event stream has only the caller's tenants, follows her rights, and ends with her credential", () =>
  Effect.gen(function* () {
    const admin = yield* addUser("owner", { role: "admin" })
    const operator = yield* addUser("bea", { role: "operator", tenants: ["acme"] })
    const viewer = yield* addUser("client", { role: "viewer", tenants: ["acme"] })
    const url = yield* startServer({ access: {} })
    const follow = (headers: Record<string, string>) => Effect.promise(() => followEvents(url, headers))
    const [everything, hers, his] = yield* Effect.all([follow(admin), follow(operator), follow(viewer)])
    const work = (tenant: string, note = tenant) =>
      Effect.tap(
        Batches.create({ name: note, tenant, items: [Work.request({ note, fails: true })] }),
        TestEngine.settle,
      )
    const finishOf = ({ id }: { id: number }) => new RegExp(`BatchFinished.{0,20}"id":${id}\\b`)

    const [rival, own] = [yield* work("rival"), yield* work("acme")]
    expect(yield* Effect.promise(() => everything.until(finishOf(own)))).toMatch(traces)
    for (const stream of [hers, his]) {
      const received = yield* Effect.promise(() => stream.until(finishOf(own)))
      expect(received).toMatch(/RunEnded.*"tenant":"acme"/)
      expect(received).not.toMatch(traces)
      expect(received).not.toMatch(finishOf(rival))
    }

    yield* Users.set("bea", { tenants: ["third"] })
    yield* Users.remove("client")
    yield* work("acme", "too late")
    const third = yield* work("third")
    expect(yield* Effect.promise(() => hers.until(finishOf(third)))).not.toContain("too late")
    yield* TestEngine.advance("2 seconds")
    expect(yield* Effect.promise(() => his.until())).not.toContain("too late")
  }).pipe(on()),
)

it.effect(
  "a plugin's jobs are managed by an operator who has the feature, and it is installed only by an administrator",
  () =>
    Effect.gen(function* () {
      const { id, jobs } = yield* Plugins.install(reminders)
      const headers = yield* addUser("bea", { role: "operator" })
      const api = `${yield* startServer({ access: {}, packs: [pluginsPack] })}/api/v1/plugins`
      const job = `${api}/${id}/jobs/${jobs[0]?.id}`
      const statusOf = (url: string, method: string) =>
        Effect.map(call(url, { headers, method }), ({ status }) => status)
      expect([yield* statusOf(api, "GET"), yield* statusOf(`${job}/run`, "POST")]).toEqual([403, 403])

      yield* Users.set("bea", { features: ["plugin.scheduler.manage"] })
      const { json } = yield* call(`${job}/run`, { headers, method: "POST" })
      yield* TestEngine.settle
      expect((yield* Jobs.get(json.id)).state).toBe("succeeded")
      expect((yield* call(`${job}/runs`, { headers })).json).toHaveLength(1)
      expect((yield* call(api, { headers })).text).toMatch(/"nextAt":"20/)
      expect([yield* statusOf(`${job}/disable`, "POST"), yield* statusOf(`${api}/${id}`, "DELETE")]).toEqual([200, 403])
    }).pipe(on()),
)
