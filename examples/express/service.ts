import { type Queue, QueueError } from "cronqueue/async"
import { eq } from "drizzle-orm"
import { drizzle } from "drizzle-orm/node-postgres"
import express, { type ErrorRequestHandler } from "express"
import pg from "pg"
import { z } from "zod"
import { createTables, orders } from "./tables.ts"
import { collectPayment, handlers, type Mailer, sendMail } from "./work.ts"

const NewOrder = z.object({ email: z.string(), amount: z.int().positive() })

const refusals: ErrorRequestHandler = (error, _request, response, next) => {
  const issues = error instanceof QueueError || error instanceof z.ZodError ? error.issues : undefined
  if (issues !== undefined) response.status(400).json({ problems: issues.map(({ message }) => message) })
  else if (error instanceof QueueError && error.code === "WrongExecutionState") response.sendStatus(409)
  else next(error)
}

export const startService = async (queue: Queue, mail: Mailer) => {
  const db = drizzle(new pg.Pool(queue.poolConfig))
  await createTables(db)
  await queue.work(handlers(queue, db, mail))

  const app = express()
  app.use("/queue", queue.nodeHandler({ path: "/queue" }))
  app.use(express.json())

  // The order, its mail and its workflow are all stored, or none is.
  app.post("/orders", async (request, response) => {
    const { email, amount } = NewOrder.parse(request.body)
    const orderId = await db.transaction(async (tx) => {
      const [order] = await tx.insert(orders).values({ email, amount }).returning()
      const orderId = order!.id
      await queue.enqueue(sendMail, { to: email, subject: `Thank you for order ${orderId}` }, { tx })
      const execution = await queue.start(collectPayment, { orderId, email }, { tx })
      await tx.update(orders).set({ execution: execution.id }).where(eq(orders.id, orderId))
      return orderId
    })
    response.status(201).json({ id: orderId })
  })

  app.post("/orders/:id/payment", async (request, response) => {
    const id = z.coerce.number().pipe(z.int32()).parse(request.params.id)
    const [order] = await db.select().from(orders).where(eq(orders.id, id))
    if (!order?.execution) return void response.sendStatus(404)
    await queue.signal(collectPayment, order.execution, "paid", request.body)
    response.sendStatus(202)
  })

  app.use(refusals)

  const stop = async () => {
    await queue.close()
    await db.$client.end()
  }
  return { app, db, stop }
}
