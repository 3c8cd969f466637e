// Each client is known by its shape, so that none of them has to be installed. Each shape leaves out that client's
// pool, on which a job would be stored at once and not with the transaction.

interface PgClient {
  query(config: { text: string; values: Array<unknown> }): PromiseLike<{ readonly rows: ReadonlyArray<object> }>
  escapeLiteral(text: string): string
}

interface PostgresJsTransaction {
  readonly unsafe: unknown
  readonly savepoint: unknown
}

interface DrizzleTransaction {
  readonly _: { readonly session: unknown }
  rollback(): unknown
}

interface KyselyTransaction {
  readonly isTransaction: true
  withoutPlugins(): unknown
}

interface PrismaTransaction {
  $queryRawUnsafe(query: string, ...values: Array<unknown>): PromiseLike<unknown>
  readonly $connect?: undefined
}

/** An open transaction on the queue's database: a `pg` client after BEGIN, or the `tx` of postgres.js, Drizzle, Kysely or Prisma. */
export type Transaction = PgClient | PostgresJsTransaction | DrizzleTransaction | KyselyTransaction | PrismaTransaction

export interface InTransaction {
  /** It then commits or rolls back with your own writes. */
  readonly tx?: Transaction | undefined
}
