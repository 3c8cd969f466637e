import { sql } from "drizzle-orm"
import { drizzle } from "drizzle-orm/node-postgres"
import { drizzle as drizzleOnPostgresJs } from "drizzle-orm/postgres-js"
import { CamelCasePlugin, CompiledQuery, Kysely, ParseJSONResultsPlugin, PostgresDialect } from "kysely"
import pg from "pg"
import postgres from "postgres"
import type { Queue, Transaction } from "../../src/async/index.ts"

type Write = (statement: string) => PromiseLike<unknown>

export interface Client {
  /** What is easily passed in place of the transaction. */
  readonly pool: unknown
  transaction<A>(work: (tx: Transaction, write: Write) => Promise<A>): Promise<unknown>
  close(): Promise<void>
}

/** Each is set up as far from its defaults as users do. Prisma needs a generated client, so the package's check has it. */
export const clients: Record<string, (config: Queue["poolConfig"]) => Client> = {
  pg: (config) => {
    const pool = new pg.Pool(config)
    return {
      pool,
      transaction: async (work) => {
        const client = await pool.connect()
        await client.query("begin")
        try {
          await work(client, (statement) => client.query(statement))
          await client.query("commit")
        } catch (error) {
          await client.query("rollback")
          throw error
        } finally {
          client.release()
        }
      },
      close: () => pool.end(),
    }
  },
  "postgres.js": ({ connectionString }) => {
    const pool = postgres(connectionString!, { transform: postgres.camel })
    return {
      pool,
      transaction: (work) => pool.begin((tx) => work(tx, (statement) => tx.unsafe(statement))),
      close: () => pool.end(),
    }
  },
  "Drizzle on pg": (config) => {
    const pool = drizzle(new pg.Pool(config))
    return {
      pool,
      transaction: (work) => pool.transaction((tx) => work(tx, (statement) => tx.execute(sql.raw(statement)))),
      close: () => pool.$client.end(),
    }
  },
  "Drizzle on postgres.js": ({ connectionString }) => {
    const pool = drizzleOnPostgresJs(postgres(connectionString!))
    return {
      pool,
      transaction: (work) => pool.transaction((tx) => work(tx, (statement) => tx.execute(sql.raw(statement)))),
      close: () => pool.$client.end(),
    }
  },
  Kysely: (config) => {
    const dialect = new PostgresDialect({ pool: new pg.Pool(config) })
    const pool = new Kysely({ dialect, plugins: [new CamelCasePlugin(), new ParseJSONResultsPlugin()] })
    return {
      pool,
      transaction: (work) =>
        pool.transaction().execute((tx) => work(tx, (statement) => tx.executeQuery(CompiledQuery.raw(statement)))),
      close: () => pool.destroy(),
    }
  },
}
