import { drizzle } from "drizzle-orm/node-postgres"
import pg from "pg"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { connectTest, type Job, type Part, type Workflow } from "../../src/async/index.ts"
import { postgresUrl, refusal } from "../async/support.ts"
import { hasPostgres } from "../support/databases.ts"
import { exported } from "./load.ts"

const page = "docs/async.md"
const example = <Result>(name: string) => exported<(...given: Array<unknown>) => Result>(page, name)

describe.skipIf(!hasPostgres)(page, () => {
  it("the first program runs its job", async () => {
    vi.stubEnv("DATABASE_URL", await postgresUrl())
    onTestFinished(() => void vi.unstubAllEnvs())
    expect(await example("main")()).toBe("Sent to a@example.com")
  })

  it("the account is credited, the late order refunded, and the statement moved past the day off", async () => {
    const queue = await connectTest({ databaseUrl: await postgresUrl() })
    const db = drizzle(new pg.Pool(queue.poolConfig))
    onTestFinished(() => queue.close().then(() => db.$client.end()))
    await db.execute("create table account (name text, balance int)")
    const [order, statement] = [exported<Workflow>(page, "order"), exported<Job>(page, "statement")]
    const shop = { charge: vi.fn(), refund: vi.fn() }
    await queue.work([
      example<Part>("creditHandler")(db),
      example<Part>("orderHandler")(shop),
      ...example<Array<Part>>("statements")(async () => ["acme"]),
      statement.handle(() => {}),
    ])

    await example("signUp")(queue, db, "anna")
    await refusal(queue.result(order, (await queue.start(order, { orderId: "A" })).id))
    await queue.advanceTo("2026-02-01")
    expect((await db.execute("select balance from account")).rows).toEqual([{ balance: 10 }])
    expect(shop.refund).toHaveBeenCalledExactlyOnceWith("A")
    expect(await queue.runs(statement)).toMatchObject([{ scheduledFor: new Date("2026-01-21T06:00:00Z") }])
  })
})
