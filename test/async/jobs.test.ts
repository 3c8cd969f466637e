import { type } from "arktype"
import * as v from "valibot"
import { describe, expect, expectTypeOf, it, onTestFinished } from "vitest"
import { z } from "zod"
import { calendar, connect, job, JobError, source } from "../../src/async/index.ts"
import { hasPostgres } from "../support/databases.ts"
import { postgresUrl, refusal, working } from "./support.ts"

const welcome = job("send_welcome", { payload: z.object({ to: z.email("That is no address") }), result: z.string() })

describe("a payload", () => {
  it("is checked by Zod, Valibot, ArkType or an async validator, in that one's own words", async () => {
    const queue = await working([])
    const valibot = job("v", { payload: v.object({ to: v.pipe(v.string(), v.email("Valibot says no")) }) })
    const ark = job("a", { payload: type({ to: "string.email" }) })
    const slow = job("s", { payload: z.object({ to: z.string().refine(async (to) => to.includes("@"), "Later, no") }) })
    const words = [
      [welcome, "to: That is no address"],
      [valibot, "to: Valibot says no"],
      [ark, "to: must be an email address"],
      [slow, "to: Later, no"],
    ] as const
    for (const [kind, message] of words) {
      const error = await refusal(queue.enqueue(kind, { to: "nobody" }))
      expect(error).toMatchObject({ code: "InvalidJob", message: expect.stringContaining(message) })
      expect(error.issues).toHaveLength(1)
      await queue.enqueue(kind, { to: "a@example.com" })
    }
    // @ts-expect-error The compiler knows the payload too.
    await refusal(queue.enqueue(welcome, { too: "a@example.com" }))
    expect(await queue.enqueued()).toHaveLength(4)
  })

  it("reaches the handler as its schema's output, and is refused at once if JSON would spoil it", async () => {
    const due = job("due", { payload: z.object({ at: z.coerce.date(), n: z.string().transform(Number) }) })
    const queue = await working([due.handle(({ at, n }) => at.getUTCFullYear() + n)])
    const { id } = await queue.enqueue(due, { at: new Date("2027-01-01T12:00:00Z"), n: "3" })
    expect(await queue.result(due, id)).toBe(2030)

    const spoilt = job("spoilt", { payload: z.object({ at: z.date() }) })
    expect((await refusal(queue.enqueue(spoilt, { at: new Date() }))).message).toContain("a Date is text")
    const circular: Record<string, unknown> = {}
    circular["self"] = circular
    expect((await refusal(queue.enqueue(job("any", { payload: z.unknown() }), circular))).message).toContain("nested")
  })
})

describe("a handler", () => {
  it("keeps its snooze or skip through its own try/catch", async () => {
    const stubborn = job<"snooze" | "skip" | "wrap">("stubborn")
    const queue = await working([
      stubborn.handle(async (how, { checkpoint, saveCheckpoint, snooze, skip }) => {
        if (checkpoint === "snoozed") return "woke"
        try {
          await saveCheckpoint("snoozed")
          return how === "skip" ? skip("not needed") : snooze("1 hour")
        } catch (cause) {
          if (how === "wrap") throw new Error("Something else", { cause })
          return "swallowed"
        }
      }),
    ])
    await queue.enqueueMany((["snooze", "skip", "wrap"] as const).map((how) => stubborn.request(how)))
    await queue.advance("59 minutes")
    expect(await queue.runs()).toMatchObject([
      { outcome: "snoozed" },
      { outcome: "skipped", reason: "not needed" },
      { outcome: "snoozed" },
    ])
    await queue.advance("1 minute")
    expect((await queue.runs()).slice(3)).toMatchObject([
      { result: "woke", attempt: 1 },
      { result: "woke", attempt: 1 },
    ])
  })

  it("is retried by its attempts and backoff, unless its error is permanent", async () => {
    const page = job("page")
    const flaky = job<boolean>("flaky", { attempts: 3, backoff: (attempt) => `${attempt} hours`, onFailure: page })
    const queue = await working([
      flaky.handle((declined) => {
        throw declined ? new JobError({ class: "permanent", code: "Declined", message: "No." }) : new Error("Down.")
      }),
    ])
    const { id } = await queue.enqueue(flaky, true)
    expect(await refusal(queue.result(flaky, id))).toMatchObject({
      code: "JobDidNotSucceed",
      outcome: { state: "failed", code: "Declined" },
    })
    expect(await refusal(queue.result(welcome, id))).toMatchObject({ code: "JobNotFound" })
    await queue.enqueue(flaky, false)
    await queue.advance("1 day")
    expect((await queue.runs(flaky)).map(({ startedAt }) => startedAt.getUTCHours())).toEqual([0, 0, 1, 3])
    expect(await queue.enqueued(page)).toHaveLength(2)
  })

  it("takes many jobs in a call, reads its parents' results and enqueues more", async () => {
    const square = job("square", { payload: z.number(), result: z.number() })
    const sum = job("sum")
    const calls: Array<number> = []
    const queue = await working([
      square.handleMany({ size: 10, wait: "1 second" }, async (jobs) => {
        calls.push(jobs.length)
        for (const { payload, succeed } of jobs) succeed(payload ** 2)
      }),
      sum.handle(async (_, run) => {
        run.followUp(welcome.request({ to: "after@example.com" }))
        await run.enqueue(welcome, { to: "now@example.com" }, { tenant: "acme" })
        return (await run.results(square)).reduce((a, b) => a + b)
      }),
    ])
    const graph = [
      square.request(3, { ref: "a" }),
      square.request(4, { ref: "b" }),
      sum.request({}, { after: ["a", "b"] }),
    ]
    const [, , total] = await queue.enqueueMany(graph)
    expect(await queue.result(sum, total!.id)).toBe(25)
    expect(calls).toEqual([2])
    expect((await queue.enqueued(welcome)).map(({ tenant }) => tenant)).toEqual(["acme", null])
  })
})

it("schedules follow a source and a calendar, and a source that throws changes nothing", async () => {
  const report = job("report", { payload: z.object({ plan: z.string() }) })
  let tenants: Array<string> | undefined = ["acme", "globex"]
  const queue = await working(
    [
      report.handle(() => {}),
      calendar("office", async () => ["2026-01-06"]),
      source("reports", report, async () =>
        tenants!.map((key) => ({ key, tenant: key, cron: "0 9 * * *", calendar: "office", payload: { plan: "pro" } })),
      ),
    ],
    { zone: "UTC", log: () => {} },
  )
  await queue.advance("1 day")
  tenants = undefined
  await queue.advance("2 days")
  tenants = ["acme"]
  await queue.advance("1 day")
  const days = (await queue.runs(report)).map(({ tenant, scheduledFor }) => `${tenant} ${scheduledFor?.getUTCDate()}`)
  expect(days.toSorted()).toEqual(["acme 5", "acme 7", "acme 8", "globex 5", "globex 7"])

  const own = await queue.schedules.set(report, { key: "own", every: "1 hour", payload: { plan: "free" } })
  expect(await queue.schedules.pause(own.id)).toMatchObject({ state: "paused" })
  const { jobIds } = await queue.schedules.runNow("own")
  await queue.result(report, jobIds[0]!)
  expect(await queue.schedules.remove("own")).toMatchObject({ state: "retired" })
})

it("an address that connect would pass over is refused, so that jobs do not go to another database", async () => {
  const address = "postgres://shop:secret@127.0.0.1:9/shop"
  for (const options of [address, { connectionString: address }, { databaseURL: address }]) {
    const { code, message } = await refusal(connect(options as never))
    expect(code).toBe("InvalidSetting")
    expect(message).toContain("databaseUrl")
    expect(message).not.toContain("secret")
  }
})

it("a timeout that is no duration is refused at start", async () => {
  const slow = job("slow", { timeout: "2h" as never })
  expect((await refusal(working([slow.handle(() => {})]))).message).toContain('The timeout of the job type "slow"')
})

it.skipIf(!hasPostgres)(
  "a real queue runs, shows progress, cancels, and lets its handlers end when it closes",
  async () => {
    const queue = await connect({ databaseUrl: await postgresUrl() })
    onTestFinished(queue.close)
    const long = job("long")
    const mistyped = job("mistyped", { payload: z.object({ account: z.string() }), limitKey: "acount" })
    expect((await refusal(queue.work([mistyped.handle(() => {})]))).message).toContain('Did you mean "account"')

    let release = () => {}
    await queue.work([
      welcome.handle(async () => "sent"),
      long.handle(async (_, run) => {
        run.progress({ done: 1, total: 2 })
        await new Promise<void>((resolve) => {
          release = resolve
          run.signal.addEventListener("abort", () => resolve())
        })
        if (!run.signal.aborted) await queue.enqueue(welcome, { to: "last@example.com" })
      }),
    ])
    expect(await refusal(queue.work([]))).toMatchObject({ code: "AlreadyWorking" })
    const sent = await queue.result(welcome, (await queue.enqueue(welcome, { to: "a@example.com" })).id)
    expectTypeOf(sent).toBeString()
    expect(sent).toBe("sent")

    const { id } = await queue.enqueue(long, {})
    const states: Array<string> = []
    for await (const { state, progress } of queue.watch(id)) {
      states.push(state)
      if (progress?.done === 1) expect(await queue.cancel(id)).toBe(true)
    }
    expect(states.slice(-2)).toEqual(["running", "cancelled"])
    expect(await queue.cancel(id)).toBe(false)
    expect(await refusal(queue.cancel(id + 100))).toMatchObject({ code: "JobNotFound" })

    const later = await queue.enqueue(long, {}, { delay: "1 day" })
    await expect(queue.result(long, later.id, { signal: AbortSignal.timeout(1) })).rejects.toMatchObject({
      name: "TimeoutError",
    })
    const waiting = refusal(queue.result(long, later.id))
    expect(await queue.retry(id)).toBe(true)
    for await (const { progress } of queue.watch(id)) if (progress !== null) break
    const closing = queue.close()
    release()
    await closing
    expect(await waiting).toMatchObject({ code: "QueueClosed" })
    expect(await refusal(queue.get(id))).toMatchObject({ code: "QueueClosed" })

    const again = await connect({ databaseUrl: queue.poolConfig.connectionString })
    onTestFinished(again.close)
    expect(await again.get(id)).toMatchObject({ state: "succeeded" })
  },
)
