import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Fiber } from "effect"
import { TestClock } from "effect/testing"
import { ApiClient, Http } from "../../../src/http.ts"
import { Engine, Job, Jobs, Notifications, Outbox, Schedules } from "../../../src/index.ts"
import { PluginsApi } from "../../../src/jobs/plugins/api.ts"
import { Plugins, pluginsPack } from "../../../src/jobs/plugins/index.ts"
import { TestEngine } from "../../../src/testing/index.ts"
import { anyDatabase, describeOnBoth, embedded } from "../../support/databases.ts"
import { engine, holding, rows, runByHand, runs, until } from "./engine.ts"
import { job, plugin, pluginRunning } from "./packages.ts"

const withSettings = (env: Record<string, string>) =>
  Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromEnv({ env }))

const slots = (job?: string) =>
  Effect.map(runs(job), (found) => found.map((run) => `${run.scheduledFor.toISOString().slice(11, 16)} ${run.status}`))

it.effect("a handler gets Racona's params and context, with only the services that it has permission for", () =>
  Effect.gen(function* () {
    const body = "const { db, logger, signal, ...rest } = ctx; return { data: { params, ctx: rest } }"
    yield* Plugins.install(pluginRunning(body, { permissions: ["scheduler"] }))
    yield* TestEngine.advance("35 minutes")
    yield* runByHand("work", { user: 7 })

    const ctx = { pluginId: "demo", userId: null, permissions: [], pluginPermissions: ["scheduler"] }
    const [scheduled, manual] = yield* runs()
    expect(scheduled?.data).toEqual({
      params: { jobId: "work", runId: scheduled?.id, scheduledFor: "2030-01-07T09:00:00.000Z", trigger: "schedule" },
      ctx: { ...ctx, trigger: "schedule", triggeredBy: null },
    })
    expect(manual?.data).toEqual({
      params: { jobId: "work", runId: manual?.id, scheduledFor: "2030-01-07T09:05:00.000Z", trigger: "manual" },
      ctx: { ...ctx, trigger: "manual", triggeredBy: 7 },
    })
  }).pipe(engine()),
)

describeOnBoth("a run", (database) => {
  it.effect("notifies, mails and stores between BEGIN and COMMIT, and loses a transaction that it abandons", () =>
    Effect.gen(function* () {
      const body = `
        const client = await ctx.db.connect()
        await client.query("BEGIN")
        await client.query("insert into app__demo.kv_store (key, value) values ('kept', '1')")
        const notified = await ctx.notifications.send({ userIds: [1], title: { hu: "Szia", en: "Hi" }, message: "M", type: "critical" })
        const mailed = await ctx.email.send({ to: "a@example.com", template: "note", data: { n: 1 } })
        const { id } = await ctx.files.save({ data: Buffer.from("%PDF-1.7"), fileName: "a.pdf" })
        await client.query("COMMIT")
        const file = { ...(await ctx.files.claim(id, { ref: "r" })), text: String(await ctx.files.read(id)) }
        await ctx.files.delete(id)
        await client.query("BEGIN")
        await client.query("insert into app__demo.kv_store (key, value) values ('abandoned', '1')")
        ctx.logger.info("nul \\u0000 and half \\ud83d")
        return { data: { notified, mailed, file, deleted: await ctx.files.get(id) } }`
      const note = JSON.stringify({ locales: { hu: { subject: "No. {{n}}", html: "<p>h</p>", text: "t" } } })
      yield* Plugins.install(pluginRunning(body, {}, { "email-templates/note.json": note }))

      expect(yield* runByHand()).toMatchObject({
        status: "success",
        logs: [{ at: "2030-01-07T08:30:00.000Z", level: "info", message: "nul \u0000 and half \ud83d" }],
        data: {
          notified: { success: true },
          mailed: { success: true, messageId: expect.any(String) },
          file: { ref: "r", size: 8, text: "%PDF-1.7", createdBy: null, claimedAt: "2030-01-07T08:30:00.000Z" },
          deleted: null,
        },
      })
      expect(yield* rows("select key from app__demo.kv_store")).toEqual([{ key: "kept" }])
      expect(yield* Notifications.list({ user: "1" })).toMatchObject([{ title: { en: "Hi" }, level: "critical" }])
      expect(yield* Outbox.list({})).toMatchObject([{ to: ["a@example.com"], subject: "No. 1" }])
    }).pipe(engine({ database })),
  )
})

it.effect("one plugin cannot reach another's files", () =>
  Effect.gen(function* () {
    const save = 'return { summary: (await ctx.files.save({ data: Buffer.from("%PDF-1.7"), fileName: "a" })).id }'
    yield* Plugins.install(pluginRunning(save))
    const { summary: id } = yield* runByHand()
    yield* Plugins.install(
      pluginRunning(`await ctx.files.delete("${id}"); await ctx.files.read("${id}")`, { id: "other" }),
    )
    yield* Plugins.install(pluginRunning(`return { data: await ctx.files.get("${id}") }`, { version: "2.0.0" }))
    yield* Plugins.runNow("other", "work")
    yield* TestEngine.settle
    expect(yield* Plugins.runs("other", "work")).toMatchObject([{ error: `This plugin has no file ${id}` }])
    expect((yield* runByHand()).data).toMatchObject({ id })
  }).pipe(engine()),
)

it.effect("an idle transaction cannot hold the embedded database for long", () =>
  Effect.gen(function* () {
    const held = holding()
    const body = `const client = await ctx.db.connect(); await client.query("begin"); ${held.body}; await client.query("commit")`
    yield* Plugins.install(pluginRunning(body))
    yield* Plugins.runNow("demo", "work")
    yield* held.reached(1)
    yield* TestClock.adjust("30 seconds")
    expect(yield* runs()).toMatchObject([{ status: "running" }])
    held.calls[0]?.finish()
    yield* TestEngine.settle
    expect(yield* runs()).toMatchObject([
      { status: "failed", error: expect.stringContaining("rolled back after 30 s") },
    ])
  }).pipe(engine({ database: embedded })),
)

it.effect("a failed run keeps its message and is never retried, and three in a row notify administrators once", () =>
  Effect.gen(function* () {
    yield* Plugins.install(pluginRunning('throw new TypeError("As it is")'))
    const { id, error, logs } = yield* runByHand()
    expect([error, logs]).toMatchObject(["As it is", [{ level: "error", message: "As it is" }]])
    yield* TestEngine.advance("31 minutes")
    expect(yield* Notifications.list({})).toHaveLength(0)
    yield* TestEngine.advance("2 hours")
    expect(yield* Notifications.list({})).toHaveLength(1)

    yield* Jobs.retry([id!])
    yield* TestEngine.settle
    expect(yield* slots()).toEqual(["08:30 failed", "09:00 failed", "10:00 failed", "11:00 failed"])
  }).pipe(engine()),
)

it.effect("a module that does not load, or lacks the export, costs only that run", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin({ id: "broken" }, { "server/jobs.ts": 'throw new Error("No API key")' }))
    yield* Plugins.install(plugin({ scheduledJobs: [job(), job({ id: "absent", handler: "absent" })] }))
    yield* TestEngine.advance("31 minutes")
    expect(yield* Plugins.runs("broken", "work")).toMatchObject([
      { error: expect.stringContaining("could not be loaded") },
    ])
    expect(yield* runs("absent")).toMatchObject([
      { status: "failed", error: 'server/jobs.ts exports no function "absent"' },
    ])
    expect(yield* slots()).toEqual(["09:00 success"])
  }).pipe(engine()),
)

it.effect("after an outage, once runs the first missed slot and skip logs what was too late", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin({ scheduledJobs: [job(), job({ id: "strict", catchUp: "skip" })] }))
    yield* TestEngine.outage("39 minutes")
    yield* TestEngine.settle
    yield* TestEngine.outage("3 hours")
    yield* TestEngine.advance("2 minutes")
    yield* TestEngine.outage("1 hour")
    yield* TestEngine.advance("50 minutes")
    expect(yield* slots()).toEqual(["09:00 success", "10:00 success", "13:00 success", "14:00 success"])
    expect(yield* slots("strict")).toEqual([
      "09:00 success",
      "10:00 skipped",
      "12:00 success",
      "13:00 skipped",
      "14:00 success",
    ])
  }).pipe(engine(), withSettings({ SCHEDULER_MISSED_GRACE_SECONDS: "600" })),
)

it.effect("reactivating a plugin catches up, and turning a job back on does not", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin())
    yield* Plugins.disable("demo")
    yield* TestEngine.advance("2 hours")
    expect((yield* Effect.flip(Plugins.runNow("demo", "work")))._tag).toBe("PluginInactive")
    expect(yield* slots()).toEqual([])
    yield* Plugins.enable("demo")
    yield* TestEngine.settle
    expect(yield* slots()).toEqual(["09:00 success"])

    yield* Plugins.disableJob("demo", "work")
    yield* TestEngine.advance("2 hours")
    yield* Plugins.enableJob("demo", "work")
    yield* TestEngine.advance("31 minutes")
    expect(yield* slots()).toEqual(["09:00 success", "13:00 success"])
  }).pipe(engine()),
)

it.effect("SCHEDULER_ENABLED=false leaves only manual runs, and old runs are pruned", () =>
  Effect.gen(function* () {
    const { jobs } = yield* Plugins.install(plugin())
    expect(jobs).toMatchObject([{ zone: "Asia/Tokyo", timeoutSeconds: 10, nextAt: null }])
    yield* runByHand()
    yield* TestEngine.outage("47 hours")
    yield* TestEngine.settle
    expect(yield* slots()).toEqual(["08:30 success"])
    yield* TestEngine.advance("3 hours")
    expect(yield* slots()).toEqual([])
  }).pipe(
    engine(),
    withSettings({
      SCHEDULER_ENABLED: "false",
      SCHEDULER_RUN_RETENTION_DAYS: "2",
      SCHEDULER_DEFAULT_TIMEZONE: "Asia/Tokyo",
      SCHEDULER_JOB_TIMEOUT_SECONDS: "1",
    }),
  ),
)

it.effect.each([
  { plugins: "2", engine: "30 days", kept: [] },
  { plugins: "30", engine: "2 days", kept: ["09:00 skipped"] },
] as const)("a skipped run is kept $plugins days, though the engine keeps $engine", ({ plugins, engine, kept }) =>
  Effect.gen(function* () {
    yield* Plugins.install(
      plugin({ scheduledJobs: [job({ schedule: "0 9 7,8 * *", timezone: "UTC", catchUp: "skip" })] }),
    )
    yield* TestEngine.outage("2 hours")
    yield* TestEngine.outage("22 hours")
    yield* TestEngine.advance("1 hour")
    yield* TestEngine.outage("30 hours")
    yield* TestEngine.advance("1 hour")
    expect(yield* slots()).toEqual([...kept, "09:00 success"])
  }).pipe(
    Effect.provide(
      TestEngine.layer(pluginsPack.layer, { start: "2030-01-07T08:30:00Z", database: anyDatabase, retention: engine }),
    ),
    withSettings({ SCHEDULER_RUN_RETENTION_DAYS: plugins }),
  ),
)

it.effect("a job is not scheduled while its plugin lacks the scheduler permission", () =>
  Effect.gen(function* () {
    // No package can be installed in this state, so the permission is taken away in the table.
    const grant = (permissions: string) =>
      rows(
        `update cronqueue_plugins.plugin set manifest = jsonb_set(manifest::jsonb, '{permissions}', '${permissions}')`,
      )
    yield* Plugins.install(plugin())
    yield* grant("[]")
    yield* TestEngine.advance("2 hours")
    expect([yield* slots(), (yield* Plugins.list)[0]?.jobs[0]?.nextAt]).toEqual([[], null])
    yield* grant('["scheduler"]')
    yield* TestEngine.settle
    expect(yield* slots()).toEqual(["09:00 success"])
  }).pipe(engine()),
)

it.effect("a job has one run at a time, and an instance two at once", () =>
  Effect.gen(function* () {
    const held = holding()
    const ids = ["one", "two", "three"]
    yield* Plugins.install(pluginRunning(held.body, { scheduledJobs: ids.map((id) => job({ id })) }))
    for (const id of ids) yield* Plugins.runNow("demo", id)
    yield* held.reached(2)
    expect((yield* Effect.flip(Plugins.runNow("demo", "one")))._tag).toBe("ScheduleBusy")
    expect((yield* Plugins.list)[0]?.jobs.map((job) => job.lastStatus)).toEqual(["running", "running", null])
    held.calls[0]?.finish()
    yield* held.reached(3)
    for (const call of held.calls) call.finish()
    yield* TestEngine.settle
    expect((yield* Plugins.list)[0]?.jobs.map((job) => job.lastStatus)).toEqual(["success", "success", "success"])
  }).pipe(engine()),
)

it.effect("at its timeout a run's signal aborts, and a handler that goes on keeps the job for at most 60 s", () =>
  Effect.gen(function* () {
    const held = holding()
    yield* Plugins.install(pluginRunning(held.body, { scheduledJobs: [job({ timeoutSeconds: 10 })] }))
    const timeOut = Effect.fnUntraced(function* (count: number) {
      const { id } = yield* Plugins.runNow("demo", "work")
      yield* held.reached(count)
      const call = held.calls[count - 1]!
      yield* TestClock.adjust("9 seconds")
      expect(call.ctx.signal.aborted).toBe(false)
      yield* TestClock.adjust("1 second")
      expect(call.ctx.signal.aborted).toBe(true)
      yield* until(Effect.andThen(TestClock.adjust(10), runs()), (found) => found.at(-1)?.status === "timeout")
      return { ...call, id }
    })

    const first = yield* timeOut(1)
    first.finish()
    yield* Jobs.await(first.id)

    const second = yield* timeOut(2)
    yield* TestClock.adjust("55 seconds")
    expect((yield* Effect.flip(Plugins.runNow("demo", "work")))._tag).toBe("ScheduleBusy")
    yield* TestClock.adjust("5 seconds")
    yield* Jobs.await(second.id)
    expect((yield* runs()).map(({ status }) => status)).toEqual(["timeout", "timeout"])
    yield* Effect.promise(() => expect(second.ctx.db.query("select 1")).rejects.toThrow("This run has ended"))
  }).pipe(engine()),
)

it.effect("a cancelled run is interrupted through its signal", () =>
  Effect.gen(function* () {
    const held = holding()
    yield* Plugins.install(pluginRunning(held.body))
    const { id } = yield* Plugins.runNow("demo", "work")
    yield* held.reached(1)
    yield* Jobs.cancel([id])
    const [run] = yield* until(runs(), ([run]) => run?.status !== "running")
    expect([run?.status, run?.error, held.calls[0]?.ctx.signal.aborted]).toEqual([
      "failed",
      expect.stringMatching(/^Interrupted/),
      true,
    ])
  }).pipe(engine()),
)

it.effect("no enqueue, other schedule, backfill or retry reaches a plugin's handler", () =>
  Effect.gen(function* () {
    yield* Plugins.install(plugin())
    const [PluginJob, payload] = [Job.make("plugin_job"), { job: "demo/work" }]
    yield* PluginJob.enqueue(payload)
    yield* Schedules.runNow((yield* Schedules.set(PluginJob, { key: "other", every: "1 day", payload })).id)

    const range = { from: new Date("2030-01-06"), to: new Date("2030-01-07") }
    const refusal = yield* Effect.flip(Schedules.backfill("plugins/demo/work", range))
    expect(refusal.message).toBe('"plugins/demo/work" does not allow backfills. Run it now instead.')

    yield* TestEngine.settle
    yield* TestEngine.stop
    const { id } = yield* Plugins.runNow("demo", "work")
    yield* Jobs.cancel([id])
    yield* Jobs.retry([id])
    yield* TestEngine.start
    expect((yield* TestEngine.runs()).map(({ outcome }) => outcome)).toEqual(["failed", "failed", "failed"])
    expect((yield* Jobs.get(id)).error).toContain("never retried")
    expect(yield* runs()).toEqual([])
  }).pipe(engine()),
)

it.live("a run that a shutdown cuts off fails as Interrupted, and is not run again", () =>
  Effect.gen(function* () {
    const held = holding()
    const start = Effect.gen(function* () {
      yield* Plugins.install(pluginRunning(held.body, { scheduledJobs: [job({ schedule: "0 0 29 2 *" })] }))
      return yield* Effect.tap(Plugins.runNow("demo", "work"), held.reached(1))
    })
    const { id } = yield* Effect.provide(start, Engine.layer(pluginsPack.layer, { shutdownGrace: "10 millis" }))
    const [ended, recorded] = yield* Effect.provide(Effect.all([Jobs.get(id), runs()]), Engine.client)
    expect([ended.state, held.calls[0]?.ctx.signal.aborted]).toEqual(["failed", true])
    expect(recorded).toMatchObject([{ status: "failed", error: expect.stringMatching(/^Interrupted/) }])
  }).pipe(Effect.provide(anyDatabase)),
)

it.live("a run that was started for a waiting caller goes on when that caller hangs up", () =>
  Effect.gen(function* () {
    const held = holding()
    yield* Plugins.install(pluginRunning(held.body, { scheduledJobs: [job({ schedule: "0 0 29 2 *" })] }))
    const { id } = yield* Plugins.runNow("demo", "work")
    const wait = (yield* ApiClient.for(PluginsApi)).wait({ params: { plugin: "demo", job: "work", id } })
    const caller = yield* Effect.forkChild(wait)
    yield* held.reached(1)
    yield* Fiber.interrupt(caller)
    held.calls[0]?.finish()
    expect(yield* wait).toMatchObject({ status: "success" })
  }).pipe(
    Effect.provide(Http.inProcess({ packs: [pluginsPack] })),
    Effect.provide(Engine.manual(pluginsPack.layer, { shutdownGrace: "10 millis" })),
    Effect.provide(anyDatabase),
  ),
)

it.effect("a result, a log line and an error may hold text that jsonb cannot", () =>
  Effect.gen(function* () {
    const body = `const odd = "a\\0b\\ud83d"; ctx.logger.info(odd); if (ctx.triggeredBy) throw new Error(odd)
      return { summary: odd, data: { [odd]: odd } }`
    yield* Plugins.install(pluginRunning(body))
    const ended = [yield* runByHand(), yield* runByHand("work", { user: 1 })]
    expect(ended).toMatchObject([{ summary: "a\0b\ud83d" }, { error: "a\0b\ud83d" }])
    expect(yield* TestEngine.runs()).toMatchObject([{ outcome: "succeeded" }, { outcome: "failed" }])
  }).pipe(engine()),
)
