import assert from "node:assert/strict"
import { once } from "node:events"
import type { AddressInfo } from "node:net"
import { test } from "node:test"
import { connectTest } from "cronqueue/async"
import { startService } from "./service.ts"
import { ledger, orders } from "./tables.ts"

await test("an order is confirmed, reminded of after three days, and booked or let lapse", async (context) => {
  const queue = await connectTest()
  const mails: Array<string> = []
  const { app, db, stop } = await startService(queue, async (_to, subject) => void mails.push(subject))
  const server = app.listen(0, "127.0.0.1")
  context.after(() => stop().then(() => server.close()))
  await once(server, "listening")
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const post = (path: string, body: object) =>
    fetch(origin + path, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    })

  await post("/orders", { email: "anna@example.com", amount: 100 })
  await post("/orders", { email: "bela@example.com", amount: 200 })
  const refused = await post("/orders", { email: "nobody", amount: 300 })
  assert.deepEqual(await refused.json(), { problems: ["Invalid email address"] })

  await queue.advance("2 days")
  assert.deepEqual(mails.splice(0), ["Thank you for order 1", "Thank you for order 2"])

  await post("/orders/1/payment", { amount: 100 })
  await queue.crash({ downFor: "2 days" })
  assert.deepEqual(mails, ["Order 2 is waiting for your payment"])

  await queue.advance("1 week")
  assert.deepEqual(await db.select({ state: orders.state }).from(orders).orderBy(orders.id), [
    { state: "paid" },
    { state: "lapsed" },
  ])
  assert.deepEqual(await db.select().from(ledger), [{ orderId: 1, amount: 100 }])
  assert.equal((await post("/orders/2/payment", { amount: 200 })).status, 409)
  assert.match(await (await fetch(`${origin}/queue/`)).text(), /<title>/)
})
