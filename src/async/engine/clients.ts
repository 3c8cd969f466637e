import { Predicate } from "effect"
import { QueueError } from "../face/errors.ts"

type Row = Readonly<Record<string, unknown>>

/** Sends one statement in a user's transaction. A failure has PostgreSQL's own `code` and `message`. */
export type Send = (text: string, values: Array<unknown>) => PromiseLike<ReadonlyArray<Row>>

interface Pg {
  query(config: { text: string; values: Array<unknown> }): Promise<{ readonly rows: ReadonlyArray<Row> }>
  getTransactionStatus?(): string | null
}

interface PostgresJs {
  readonly unsafe: Send
}

interface Kysely {
  withoutPlugins(): { executeQuery(compiled: object): Promise<{ readonly rows: ReadonlyArray<Row> }> }
}

interface Prisma {
  $queryRawUnsafe(text: string, ...values: Array<unknown>): Promise<ReadonlyArray<Row>>
}

const field = (value: unknown, ...path: ReadonlyArray<string>): unknown =>
  path.reduce((found, name) => (Predicate.isObjectKeyword(found) ? Reflect.get(found, name) : undefined), value)

const refuse = (problem: string): never => {
  throw new QueueError("InvalidTransaction", `\`tx\` ${problem}`)
}

const notOpen = (remedy: string) =>
  refuse(`is not an open transaction, so a rollback could not take this back. Pass ${remedy}, or leave it out.`)

const throughPg = (client: Pg): Send => {
  if ("totalCount" in client || client.getTransactionStatus?.() === "I") {
    notOpen("a client on which you have awaited BEGIN, or the `tx` that your ORM's transaction gives")
  }
  return async (text, values) => (await client.query({ text, values })).rows
}

const throughPostgresJs = (sql: PostgresJs): Send => {
  if (!("savepoint" in sql)) notOpen("the `tx` that sql.begin or your ORM's transaction gives")
  return (text, values) => sql.unsafe(text, values)
}

const throughKysely = (tx: Kysely): Send => {
  if (field(tx, "isTransaction") !== true) notOpen("the `tx` that db.transaction().execute gives")
  // Plugins rename columns and parse text.
  const plain = tx.withoutPlugins()
  return async (sql, parameters) => {
    const query = { kind: "RawNode", sqlFragments: [sql], parameters: [] }
    return (await plain.executeQuery({ sql, parameters, query, queryId: { queryId: "cronqueue" } })).rows
  }
}

const throughPrisma = (tx: Prisma): Send => {
  if (field(tx, "$connect") !== undefined) notOpen("the `tx` that prisma.$transaction gives to a function")
  return (text, values) =>
    tx.$queryRawUnsafe(text, ...values).catch((error: unknown) => {
      const original = field(error, "meta", "driverAdapterError", "cause")
      const code = field(original, "originalCode")
      if (code === undefined) throw error
      throw Object.assign(new Error(String(field(original, "originalMessage")), { cause: error }), { code })
    })
}

/** Knows a client by its shape, and refuses one that is not in a transaction. */
export const senderOf = (tx: unknown): Send => {
  const has = (method: string) => typeof field(tx, method) === "function"
  if (has("$queryRawUnsafe")) return throughPrisma(tx as Prisma)
  if (has("withoutPlugins")) return throughKysely(tx as Kysely)
  if (has("unsafe")) return throughPostgresJs(tx as PostgresJs)
  // Drizzle takes parameters only through its own `sql` tag, so the statement goes to the driver beneath it.
  const beneathDrizzle = field(tx, "_", "session", "client")
  if (beneathDrizzle !== undefined) return senderOf(beneathDrizzle)
  if (has("query") && has("connect")) return throughPg(tx as Pg)
  return refuse("must be a transaction of pg, postgres.js, Kysely or Prisma, or of Drizzle on one of the first two.")
}
