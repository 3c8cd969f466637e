import pg from "pg"
import { describe, expect, it, onTestFinished } from "vitest"
import { z } from "zod"
import { connect, connectTest, job, source, type Transaction, workflow } from "../../src/async/index.ts"
import { hasPostgres } from "../support/databases.ts"
import { type Client, clients } from "./clients.ts"
import { postgresUrl, refusal, working } from "./support.ts"

const note = job("note", { payload: z.object({ snake_case: z.string() }) })
const pay = job<"throws before" | "throws after" | "hides a rollback">("pay")
const approval = workflow("approval", { signals: { go_on: z.string() } })

const awkward = { snake_case: `'"\\ $1 ő {a,b}` }
const rollback = new Error("Roll back")

const cases = [
  ...Object.keys(clients).map((name) => ({ name, database: "PostgreSQL" })),
  { name: "Drizzle on pg", database: "the embedded database" },
].filter(({ database }) => hasPostgres || database !== "PostgreSQL")

it.for(cases)(
  "through $name on $database, jobs and a handler's writes stand or fall with the transaction",
  async ({ name, database }) => {
    let client: Client
    const handlers = [
      approval.handle((_, flow) => flow.signal("go_on")),
      pay.handle(async (how, run) => {
        const isFirst = run.attempt === 1
        const writing = client.transaction(async (tx, write) => {
          await write(`insert into payment values ('${how}')`)
          await run.enqueue(note, { snake_case: how }, { tx, key: `${how} ${run.attempt}` })
          await run.complete(tx, how)
          if (isFirst && how !== "throws after") throw rollback
        })
        await (how === "hides a rollback" ? writing.catch(() => {}) : writing)
        if (how === "throws after") throw new Error("Too late to matter")
      }),
    ]
    const queue = await working(handlers, database === "PostgreSQL" ? {} : { databaseUrl: undefined })
    client = clients[name]!(queue.poolConfig)
    onTestFinished(() => client.close())
    await client.transaction((_, write) => Promise.resolve(write("create table payment (how text)")))

    let execution = ""
    const everything = async (tx: Transaction) => {
      const at = new Date("2026-02-01T00:00:00Z")
      const options = {
        tx,
        tenant: awkward.snake_case,
        key: "k",
        at,
        priority: 3,
        user: "u",
        notify: true,
        sequence: "s",
      }
      const first = await queue.enqueue(note, awkward, options)
      const debounce = { at: undefined, replace: true, delay: "2 days", maxWait: "3 days" } as const
      expect(await queue.enqueue(note, awkward, { ...options, ...debounce })).toEqual({ id: first.id, duplicate: true })
      await Promise.all([
        queue.enqueueMany(
          [note.request(awkward, { ref: "a", after: [first.id] }), note.request(awkward, { after: ["a"] })],
          { tx },
        ),
        queue.enqueueBatch("two", [note.request(awkward), note.request(awkward)], { tx }),
      ])
      execution = (await queue.start(approval, awkward, { tx })).id
      await queue.signal(approval, execution, "go_on", "yes", { tx })
    }
    await expect(client.transaction((tx) => everything(tx).then(() => Promise.reject(rollback)))).rejects.toBe(rollback)
    expect(await queue.enqueued()).toEqual([])
    await client.transaction(everything)
    const notes = await queue.enqueued(note)
    expect(notes.map(({ payload }) => payload)).toEqual(Array.from({ length: 5 }, () => awkward))
    expect(notes[0]).toMatchObject({ tenant: awkward.snake_case, runAt: new Date("2026-01-07T00:00:00Z") })
    expect(await queue.result(approval, execution)).toBe("yes")

    const unknownParent = client.transaction((tx) => queue.enqueue(note, awkward, { tx, after: [999_999] }))
    expect(await refusal(unknownParent)).toMatchObject({
      code: "InvalidJob",
      message: expect.stringContaining("999999"),
    })
    const pool = client.pool as Transaction
    expect(await refusal(queue.enqueue(note, awkward, { tx: pool }))).toMatchObject({ code: "InvalidTransaction" })

    for (const how of ["throws before", "throws after", "hides a rollback"] as const) {
      expect(await queue.result(pay, (await queue.enqueue(pay, how)).id)).toBe(how)
    }
    const outcomes = (await queue.runs(pay)).map(({ outcome }) => outcome)
    expect(outcomes).toEqual(["retried", "succeeded", "succeeded", "retried", "succeeded"])
    expect(await queue.enqueued(note)).toHaveLength(5 + 3)
    const reader = new pg.Pool(queue.poolConfig)
    expect((await reader.query("select from payment")).rowCount).toBe(3)
    await reader.end()
  },
)

describe.skipIf(!hasPostgres)("on PostgreSQL", () => {
  it("one pass works off a catch-up whose jobs complete in their own transactions", async () => {
    const hourly = job("hourly")
    const queue = await connectTest({ databaseUrl: await postgresUrl(), start: "2027-01-01T00:10:00Z" })
    const client = clients["pg"]!(queue.poolConfig)
    onTestFinished(() => client.close().then(queue.close))
    const parts = [
      hourly.handle((_, run) => client.transaction((tx) => run.complete(tx))),
      source("hours", hourly, [{ key: "all", cron: "0 * * * *", catchUp: "all" }]),
    ]
    await queue.work(parts, { manual: true })
    await queue.tick()
    await queue.advance("5 hours")
    await queue.tick()
    expect(await queue.runs(hourly)).toHaveLength(5)
  })

  it("a run that has lost its job cannot complete it, so its writes roll back", async () => {
    const queue = await connect({ databaseUrl: await postgresUrl() })
    const client = clients["pg"]!(queue.poolConfig)
    onTestFinished(() => client.close().then(queue.close))
    const run = (statement: string) => client.transaction(async (_, write) => write(statement))
    const refused = new Promise((resolve) => {
      const handler = pay.handle(async (_, { complete }) => {
        await run("update cronqueue.job set run = run + 1")
        await client.transaction((tx) => complete(tx)).catch(resolve)
      })
      void queue.work([handler]).then(() => queue.enqueue(pay, "throws before"))
    })
    expect(await refused).toMatchObject({ code: "RunFenced" })
  })

  it("a commit announces its job to this instance too, and a refusal spoils neither the transaction nor its settings", async () => {
    const queue = await connect({ databaseUrl: await postgresUrl() })
    const [listener, tx] = [new pg.Client(queue.poolConfig), new pg.Client(queue.poolConfig)]
    onTestFinished(() => Promise.all([listener.end(), tx.end()]).then(queue.close))
    await Promise.all([listener.connect(), tx.connect()])
    await listener.query("listen cronqueue")
    const heard = new Promise((resolve) => listener.on("notification", ({ payload }) => resolve(JSON.parse(payload!))))

    expect((await refusal(queue.enqueue(note, awkward, { tx }))).message).toContain("BEGIN")
    await tx.query("begin")
    await refusal(queue.enqueue(note, awkward, { tx, batch: 404 }))
    await queue.enqueueMany([note.request(awkward), pay.request("throws after")], { tx })
    expect((await tx.query("show idle_in_transaction_session_timeout")).rows).toEqual([
      { idle_in_transaction_session_timeout: "0" },
    ])
    await tx.query("commit")
    expect(await heard).toEqual({ _tag: "JobsAvailable", origin: "sql" })
  })
})
