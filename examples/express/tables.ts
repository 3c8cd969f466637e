import type { NodePgDatabase } from "drizzle-orm/node-postgres"
import { integer, pgTable, serial, text } from "drizzle-orm/pg-core"

export const orders = pgTable("orders", {
  id: serial().primaryKey(),
  email: text().notNull(),
  amount: integer().notNull(),
  state: text({ enum: ["placed", "paid", "lapsed"] })
    .notNull()
    .default("placed"),
  execution: text(),
})

export const ledger = pgTable("ledger", { orderId: integer("order_id").notNull(), amount: integer().notNull() })

/** A real service would use drizzle-kit. */
export const createTables = (db: NodePgDatabase) =>
  db.execute(`
    create table if not exists orders (
      id serial primary key, email text not null, amount integer not null, state text not null default 'placed', execution text);
    create table if not exists ledger (order_id integer not null references orders, amount integer not null)`)
