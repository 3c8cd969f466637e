import { expect, expectTypeOf, it } from "vitest"
import { z } from "zod"
import { connectTest, JobError, source, StepError, workflow } from "../../src/async/index.ts"
import { hasPostgres } from "../support/databases.ts"
import { postgresUrl, refusal, working } from "./support.ts"

const order = workflow("order", {
  payload: z.object({ id: z.string(), placed: z.coerce.date().optional() }),
  key: ({ id }) => id,
  signals: { shipped: z.object({ tracking: z.string("Name the parcel") }), poke: null },
})

const permanent = (message: string) => new JobError({ class: "permanent", code: "Declined", message })

/** A record of the side effects, and a step's function that leaves its name there. */
const journal = () => {
  const done: Array<string> = []
  return { done, note: (name: string) => () => void done.push(name) }
}

it("steps run once through sleeps, signals and crashes, and no catch or finally sees a suspension", async () => {
  const { done, note } = journal()
  const queue = await working([
    order.handle(async ({ placed }, flow) => {
      try {
        const reserved = await flow.step("reserve", () => (done.push("reserve"), { at: placed! }))
        expectTypeOf(reserved).toEqualTypeOf<{ at: string }>()
        const { tracking } = await flow.signal("shipped")
        await flow.sleep("delivery", "3 days")
        await flow.step("review", note("review"))
        return `${tracking} ${reserved.at}`
      } catch {
        return done.push("caught")
      } finally {
        done.push("finally")
      }
    }),
  ])
  const { id } = await queue.start(order, { id: "A", placed: new Date(0) }, { tenant: "acme" })
  expect(await queue.start(order, { id: "A" }, { tenant: "acme" })).toEqual({ id, duplicate: true })
  await queue.crash({ downFor: "1 hour" })
  expect(await queue.get(id)).toMatchObject({ state: "waiting", tenant: "acme", waitingFor: [{ name: "shipped" }] })

  // @ts-expect-error The compiler knows the value too.
  const wrong = await refusal(queue.signal(order, id, "shipped", {}))
  expect(wrong).toMatchObject({ code: "InvalidWorkflowInput", issues: [{ message: "Name the parcel" }] })
  // @ts-expect-error And the names.
  expect((await refusal(queue.signal(order, id, "shiped", {}))).message).toContain('Did you mean "shipped"')
  expect(await refusal(queue.result(workflow("other"), id))).toMatchObject({ code: "ExecutionNotFound" })

  expect(await queue.signal(order, id, "shipped", { tracking: "T-1" })).toEqual({ duplicate: false })
  await queue.advance("2 days")
  expect(done).toEqual(["reserve"])
  expect(await queue.result(order, id)).toBe("T-1 1970-01-01T00:00:00.000Z")
  expect(done).toEqual(["reserve", "review", "finally"])
  expect(await refusal(queue.signal(order, id, "poke", 1))).toMatchObject({ code: "WrongExecutionState" })
})

it("a wait for a signal can time out, again and again", async () => {
  const queue = await working([
    order.handle(async (_, flow) => {
      for (let reminders = 0; reminders < 5; reminders++) {
        const shipped = await flow.signal("shipped", { timeout: "1 day" })
        if (shipped) return `${shipped.tracking} after ${reminders}`
        await flow.step(`remind ${reminders}`, () => {})
      }
      return "never"
    }),
  ])
  const [late, never] = [await queue.start(order, { id: "A" }), await queue.start(order, { id: "B" })]
  await queue.advance("60 hours")
  await queue.signal(order, late.id, "shipped", { tracking: "T" })
  expect(await queue.result(order, late.id)).toBe("T after 2")
  expect(await queue.result(order, never.id)).toBe("never")
})

it("a step is retried, and a failure or a cancel undoes the steps before it, the latest first", async () => {
  const { done, note } = journal()
  const keys = new Set<string>()
  const queue = await working([
    order.handle(async ({ id }, flow) => {
      await flow.step("reserve", () => 7, { undo: (count) => done.push(`release ${count}`) })
      await flow.step(
        "charge",
        ({ attempt, idempotencyKey }) => {
          keys.add(idempotencyKey)
          if (attempt < 3) throw new Error("Down")
        },
        { attempts: 3, backoff: () => "1 hour", undo: note("refund") },
      )
      if (id === "cancelled") await flow.signal("poke")
      await flow.step("ship", () => Promise.reject(permanent("No stock")))
    }),
  ])
  const failed = await queue.start(order, { id: "failed" })
  expect(await refusal(queue.result(order, failed.id))).toMatchObject({
    message: expect.stringContaining("No stock"),
    outcome: { state: "failed", code: "Declined" },
  })
  expect([await queue.now(), keys.size]).toEqual([new Date("2026-01-05T02:00:00Z"), 1])
  expect(done.splice(0)).toEqual(["refund", "release 7"])

  const { id } = await queue.start(order, { id: "cancelled" })
  await queue.advance("1 day")
  expect(await queue.cancel(id)).toBe(true)
  expect((await refusal(queue.result(order, id))).outcome).toMatchObject({ state: "cancelled" })
  expect(done).toEqual(["refund", "release 7"])
  expect(await queue.cancel(id)).toBe(false)
})

it("a step's error can be caught alike in every replay, and a retry goes on from the one that was not", async () => {
  const { done, note } = journal()
  let isDown = true
  const queue = await working([
    order.handle(async (_, flow) => {
      const caught = await flow.step("try", () => Promise.reject(permanent("No"))).catch((error: unknown) => error)
      await flow.sleep("a while", "1 day")
      await flow.step("first", note("first"))
      await flow.step("second", () => isDown && Promise.reject(new RangeError("Down")))
      return caught instanceof StepError && [caught.step, caught.errorName, caught.code, caught.message]
    }),
  ])
  const { id } = await queue.start(order, { id: "A" })
  await refusal(queue.result(order, id))
  isDown = false
  expect(await queue.retry(id)).toBe(true)
  expect(await queue.result(order, id)).toEqual(["try", "JobError", "Declined", "No"])
  expect(done).toEqual(["first"])
})

it("branches of Promise.all go on beside one that waits, and all that ran is undone at a failure or a cancel", async () => {
  const { done, note } = journal()
  const queue = await working([
    order.handle(async ({ id }, flow) => {
      const chain = async (name: string) => {
        for (const n of [1, 2, 3]) await flow.step(name + n, note(name + n), { undo: note(`undo ${name}${n}`) })
      }
      const third = id === "fails" ? flow.step("fail", () => Promise.reject(permanent("No"))) : flow.signal("poke")
      await Promise.all([chain("a"), flow.sleep("nap", "1 hour").then(() => chain("b")), third])
      await flow.step("last", note("last"))
    }),
  ])
  const { id } = await queue.start(order, { id: "A" })
  await queue.settle()
  expect(done.splice(0)).toEqual(["a1", "a2", "a3"])
  await queue.advance("1 hour")
  expect(done.splice(0)).toEqual(["b1", "b2", "b3"])
  await queue.signal(order, id, "poke", null)
  await queue.result(order, id)
  expect(done.splice(0)).toEqual(["last"])
  expect((await queue.runs(order)).map(({ outcome }) => outcome)).toEqual(["snoozed", "snoozed", "succeeded"])

  await refusal(queue.result(order, (await queue.start(order, { id: "fails" })).id))
  const undone = ["a1", "a2", "a3", "undo a3", "undo a2", "undo a1"]
  expect(done.splice(0)).toEqual(undone)

  const cancelled = await queue.start(order, { id: "cancelled" })
  await queue.settle()
  await queue.cancel(cancelled.id)
  await refusal(queue.result(order, cancelled.id))
  expect(done).toEqual(undone)
})

it("runs children, and starts from a schedule", async () => {
  const double = workflow("double", { payload: z.number(), result: z.number() })
  const total = workflow("total", { result: z.number() })
  const queue = await working([
    double.handle(async (n, flow) => flow.sleep("think", "1 hour").then(() => n * 2)),
    total.handle(async (_, flow) => {
      const parts = await Promise.all([1, 1, 5].map((n, index) => flow.child(`part ${index}`, double, n)))
      return parts.reduce((a, b) => a + b)
    }),
    source("totals", total, [{ key: "daily", cron: "0 9 * * *" }]),
  ])
  await queue.advance("2 days")
  const ended = (await queue.runs(total)).filter(({ outcome }) => outcome === "succeeded")
  expect(ended.map(({ result }) => result)).toEqual([14, 14])
  expect(await queue.enqueued(double)).toHaveLength(6)
})

it("refuses a step's name that is taken, a step inside a step, and a result that is not JSON", async () => {
  const queue = await working([
    order.handle(async ({ id }, flow) => {
      if (id === "twice") for (const n of [1, 2]) await flow.step("send", () => n)
      if (id === "nested") await flow.step("outer", () => flow.sleep("inner", "1 day"), { attempts: 1 })
      await flow.step("count", () => 1n)
    }),
  ])
  const causes = { twice: "put the index in it", nested: 'inside the step "outer"', bigint: "is not JSON" }
  for (const [key, cause] of Object.entries(causes)) {
    const { id } = await queue.start(order, { id: key })
    expect((await refusal(queue.result(order, id))).message).toContain(cause)
  }
})

it("a limitKey that its payload does not have is refused at start", async () => {
  const mistyped = workflow("mistyped", { payload: z.object({ account: z.string() }), limitKey: "acount" })
  expect((await refusal(working([mistyped.handle(async () => {})]))).message).toContain('Did you mean "account"')
})

it.skipIf(!hasPostgres)("changed code halts an execution, unless the change is marked", async () => {
  const databaseUrl = await postgresUrl()
  const { done, note } = journal()
  const version = (change: "none" | "unmarked" | "marked") =>
    order.handle(async (_, flow) => {
      if (change === "unmarked" || (change === "marked" && (await flow.changed("screening")))) {
        await flow.step("screen", note("screen"))
      }
      await flow.step("charge", note("charge"))
      await flow.signal("poke")
    })
  const deploy = async <A>(
    change: Parameters<typeof version>[0],
    use: (queue: Awaited<ReturnType<typeof working>>) => Promise<A>,
  ) => {
    const queue = await connectTest({ databaseUrl })
    try {
      await queue.work([version(change)])
      return await use(queue)
    } finally {
      await queue.close()
    }
  }
  const id = await deploy("none", async (queue) => {
    const started = await queue.start(order, { id: "A" })
    await queue.settle()
    return started.id
  })
  await deploy("unmarked", async (queue) => {
    await queue.signal(order, id, "poke", null)
    await queue.advance("1 hour")
    expect(await queue.get(id)).toMatchObject({ halted: true, error: expect.stringContaining('"screen"') })
  })
  await deploy("marked", async (queue) => {
    await queue.retry(id)
    await queue.result(order, id)
  })
  expect(done).toEqual(["charge"])
})
