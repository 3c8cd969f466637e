import { randomBytes } from "node:crypto"
import { dropLeftovers } from "./postgres-databases.ts"
import { findPostgres, startPostgres } from "./postgres-server.ts"

/** Gives every test file one PostgreSQL server to make its databases in, and the embedded database its dump. */
export default async function setup() {
  await import("../../scripts/embedded-dump.ts")
  process.env["TEST_RUN"] = randomBytes(6).toString("hex")
  if (process.env["TEST_DATABASE_URL"]) return dropLeftovers
  if (findPostgres() === undefined) {
    if (process.env["CI"]) throw new Error("CI skips nothing, and there is no PostgreSQL. Install its server binaries.")
    console.warn(
      "\nSkipping the tests on PostgreSQL: there are no server binaries, and TEST_DATABASE_URL is unset." +
        "\nThe rest run on the embedded database.\n",
    )
    return undefined
  }
  const server = await startPostgres({ durable: false })
  process.env["TEST_DATABASE_URL"] = server.url
  process.env["TEST_DATABASE_SOCKET"] = server.socketFolder ?? ""
  return () => server.stop()
}
