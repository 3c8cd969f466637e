import type { PGliteInterface } from "@electric-sql/pglite"
import { Duplex } from "node:stream"

/** AuthenticationOk, then ReadyForQuery: the embedded database's one session is already open. */
const greeting = Buffer.from("R\0\0\0\x08\0\0\0\0Z\0\0\0\x05I", "latin1")

/** Stands in for a socket, and hands PostgreSQL's wire protocol to PGlite. */
class EmbeddedSocket extends Duplex {
  readonly #pglite: PGliteInterface
  #greeted = false

  constructor(pglite: PGliteInterface) {
    super({ allowHalfOpen: false })
    this.#pglite = pglite
  }

  setNoDelay() {}

  connect() {
    process.nextTick(() => this.emit("connect"))
  }

  override _read() {}

  override _writev(chunks: Array<{ chunk: Buffer }>, done: (error?: Error) => void) {
    this.#answer(Buffer.concat(chunks.map(({ chunk }) => chunk))).then((reply) => {
      this.push(reply)
      done()
    }, done)
  }

  async #answer(request: Buffer) {
    if (!this.#greeted) {
      this.#greeted = true
      return greeting
    }
    const { data } = await this.#pglite.runExclusive(() => this.#pglite.execProtocol(request, { throwOnError: false }))
    return data
  }
}

/** A real node-postgres client on the embedded database, so that parameters, results and errors are pg's own. */
export const connectEmbedded = async (pglite: PGliteInterface) => {
  const { default: pg } = await import("pg")
  const client = new pg.Client({ user: "postgres", ssl: false, stream: () => new EmbeddedSocket(pglite) })
  client.on("error", () => {})
  await client.connect()
  return client
}
