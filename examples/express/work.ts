import { job, type Part, type Queue, workflow } from "cronqueue/async"
import { eq } from "drizzle-orm"
import type { NodePgDatabase } from "drizzle-orm/node-postgres"
import { z } from "zod"
import { ledger, orders } from "./tables.ts"

export type Mailer = (to: string, subject: string) => Promise<void>

export const sendMail = job("send_mail", { payload: z.object({ to: z.email(), subject: z.string() }), attempts: 5 })

const bookPayment = job("book_payment", { payload: z.object({ orderId: z.int(), amount: z.int() }) })

export const collectPayment = workflow("collect_payment", {
  payload: z.object({ orderId: z.int(), email: z.email() }),
  key: ({ orderId }) => String(orderId),
  signals: { paid: z.object({ amount: z.int().positive() }) },
})

export const handlers = (queue: Queue, db: NodePgDatabase, mail: Mailer): Array<Part> => [
  sendMail.handle(({ to, subject }) => mail(to, subject)),

  // The ledger's row and the job's success commit together, so a crash cannot book a payment twice.
  bookPayment.handle(({ orderId, amount }, run) =>
    db.transaction(async (tx) => {
      await tx.insert(ledger).values({ orderId, amount })
      await tx.update(orders).set({ state: "paid" }).where(eq(orders.id, orderId))
      await run.complete(tx)
    }),
  ),

  collectPayment.handle(async ({ orderId, email }, flow) => {
    let payment = await flow.signal("paid", { timeout: "3 days" })
    if (payment === undefined) {
      await flow.step("remind", () => mail(email, `Order ${orderId} is waiting for your payment`))
      payment = await flow.signal("paid", { timeout: "4 days" })
    }
    if (payment === undefined) {
      await flow.step("let it lapse", async () => {
        await db.update(orders).set({ state: "lapsed" }).where(eq(orders.id, orderId))
      })
      return "lapsed"
    }
    const { amount } = payment
    await flow.step("book", () => queue.enqueue(bookPayment, { orderId, amount }, { key: String(orderId) }))
    return "paid"
  }),
]
