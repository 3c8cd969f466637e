import { Duplex } from "node:stream"
import type { PGliteInterface } from "@electric-sql/pglite"
import { Effect, Exit, Scope } from "effect"
import type { SqlClient } from "effect/sql/SqlClient"

// Messages of PostgreSQL's wire protocol.
const authenticationOk = Buffer.from("R\0\0\0\x08\0\0\0\0", "latin1")
const readyOutsideTransaction = Buffer.from("Z\0\0\0\x05I", "latin1")
const terminate = Buffer.from("X\0\0\0\x04", "latin1")

/** The whole engine waits while a transaction is open, so one that does nothing is not left for long. */
const idleSeconds = 30

const idleTooLong = () =>
  new Error(
    `The transaction was rolled back after ${idleSeconds} s without a query. The embedded database has one ` +
      "connection, so inside a transaction every query and every call to the queue has to use its `tx`.",
  )

/**
 * Stands in for a socket of node-postgres. It shares the embedded database's one connection with the engine as a
 * pooler would: it borrows it for a statement, and keeps it for as long as a transaction is open.
 */
export class EmbeddedSocket extends Duplex {
  readonly #sql: SqlClient
  readonly #pglite: PGliteInterface
  #greeted = false
  #loan: Scope.Closeable | undefined
  #idleTimer: NodeJS.Timeout | undefined
  #answering: Promise<unknown> = Promise.resolve()

  constructor(sql: SqlClient, pglite: PGliteInterface) {
    super({ allowHalfOpen: false })
    this.#sql = sql
    this.#pglite = pglite
  }

  setNoDelay() {}
  setKeepAlive() {}
  ref() {}
  unref() {}

  connect() {
    process.nextTick(() => this.emit("connect"))
  }

  override _read() {}

  override _writev(chunks: Array<{ chunk: Buffer }>, done: (error?: Error) => void) {
    this.#answering = this.#answer(Buffer.concat(chunks.map(({ chunk }) => chunk))).then((reply) => {
      this.push(reply)
      done()
    }, done)
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void) {
    // Whatever goes wrong here, the database is closing too.
    const ignore = () => {}
    void this.#answering
      .then(() => this.#loan && this.#pglite.exec("rollback"))
      .catch(ignore)
      .then(() => this.#giveBack())
      .then(() => done(error))
  }

  async #answer(request: Buffer) {
    clearTimeout(this.#idleTimer)
    if (request.equals(terminate)) return null
    if (!this.#greeted) {
      this.#greeted = true
      return Buffer.concat([authenticationOk, readyOutsideTransaction])
    }
    if (this.#loan === undefined) {
      const loan = Scope.makeUnsafe()
      await Effect.runPromise(Scope.provide(this.#sql.reserve, loan))
      this.#loan = loan
    }
    const { data } = await this.#pglite.runExclusive(() => this.#pglite.execProtocol(request, { throwOnError: false }))
    const reply = Buffer.from(data)
    if (reply.subarray(-readyOutsideTransaction.length).equals(readyOutsideTransaction)) await this.#giveBack()
    else this.#idleTimer = setTimeout(() => this.destroy(idleTooLong()), idleSeconds * 1000)
    return reply
  }

  async #giveBack() {
    clearTimeout(this.#idleTimer)
    const loan = this.#loan
    this.#loan = undefined
    if (loan !== undefined) await Effect.runPromise(Scope.close(loan, Exit.void))
  }
}
