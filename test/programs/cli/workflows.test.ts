import { afterAll, beforeAll, expect, it } from "vitest"
import { makeProjectOnAnyDatabase, type Project } from "../../support/binary.ts"

const app = `
import { Workflows } from "cronqueue/workflow"
import { Effect, Layer, Schema } from "effect"
import { Activity, DurableDeferred, Workflow } from "effect/workflow"

const Order = Workflow.make("Order", {
  payload: { orderId: Schema.String, note: Schema.optional(Schema.String) },
  success: Schema.String,
  idempotencyKey: ({ orderId }) => orderId,
})
const Shipped = DurableDeferred.make("shipped", { success: Schema.Struct({ tracking: Schema.String }) })

export default Order.toLayer(
  Effect.fnUntraced(function* () {
    yield* Activity.make({ name: "charge", execute: Effect.void })
    return (yield* DurableDeferred.await(Shipped)).tracking
  }),
).pipe(Layer.provideMerge(Workflows.layer))
`

let project: Project
beforeAll(async () => {
  project = await makeProjectOnAnyDatabase({ "app.ts": app })
  await tick()
})
afterAll(() => project.remove())

const tick = () => project.json("tick", "--app", "app.ts")
const show = (id: string) => project.json("workflows", "show", id)
const start = async (payload: object, ...more: Array<string>) =>
  (await project.json<{ id: string }>("workflows", "start", "Order", "--payload", JSON.stringify(payload), ...more)).id

const refusal = async (...args: Array<string>) => {
  const { code, stderr } = await project.run("workflows", ...args)
  expect(code).toBe(1)
  return stderr
}

it("starts, explains, signals and shows an execution from a command line that does not have its code", async () => {
  const id = await start({ orderId: "A" }, "--tenant", "acme")
  expect(await show(id)).toMatchObject({ state: "running", steps: [] })
  await tick()
  expect(await project.json("workflows", "list", "--state", "waiting", "--tenant", "acme")).toMatchObject([{ id }])
  expect(await project.json("workflows", "list", "--search", '"ORDERID": "a"')).toMatchObject([{ id }])
  expect(await project.json("workflows", "list", "--search", "%")).toEqual([])
  expect((await project.run("why", id)).stdout).toContain('It is waiting for the signal "shipped".')
  expect(await refusal("signal", id, "shipped", "--value", '{"tracking": 7}')).toContain("its value does not fit")
  expect(await refusal("signal", id, "shipped")).toContain("it needs a value")

  await project.json("workflows", "signal", id, "shipped", "--value", '{"tracking": "T1"}')
  await tick()
  expect(await show(id)).toMatchObject({
    state: "succeeded",
    result: "T1",
    steps: [
      { name: "charge", state: "succeeded" },
      { name: "shipped", result: { tracking: "T1" } },
    ],
  })
  expect((await project.run("workflows", "show", id)).stdout).toMatch(/^charge +activity +succeeded/m)
  expect(await start({ orderId: "A" }, "--app", "app.ts")).toBe(id)
})

it("two starts with one idempotency key become one execution, which gets the signal that either was sent", async () => {
  const [first, second] = [await start({ orderId: "B" }), await start({ orderId: "B", note: "again" })]
  await project.json("workflows", "signal", second, "shipped", "--value", '{"tracking": "T2"}')
  await tick()
  expect(await show(first)).toMatchObject({ state: "succeeded", result: "T2" })
  expect(await show(second)).toEqual(await show(first))
})

it("cancels and retries an execution, and refuses what is unknown or does not fit", async () => {
  const id = await start({ orderId: "C" })
  await tick()
  expect(await refusal("retry", id)).toContain('is in the state "waiting"')
  expect(await project.json("workflows", "cancel", id)).toMatchObject({ cancelRequested: true })
  await tick()
  expect(await show(id)).toMatchObject({ state: "cancelled" })
  expect(await project.json("workflows", "retry", id)).toMatchObject({ state: "running" })
  expect(await project.json("workflows", "cancel", id, "--no-compensation")).toMatchObject({ state: "cancelled" })

  expect(await refusal("start", "Ordr")).toContain('Did you mean "Order"?')
  expect(await refusal("start", "Order", "--payload", "{}")).toContain("its payload does not fit")
  expect(await refusal("show", "nothing")).toContain('There is no execution "nothing"')
})
