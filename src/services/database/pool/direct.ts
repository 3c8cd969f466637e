import { Effect } from "effect"
import type { Checkout } from "./checkout.ts"
import type { Client } from "./client.ts"

/**
 * Whether a connection keeps to one process of the server, so that what it has prepared stays there. A pooler that
 * moves connections about has to announce a made-up process id.
 */
export const isDirect = Effect.fnUntraced(function* (client: Client) {
  const checkout = (yield* client.reserve) as Checkout
  const rows = yield* checkout.executeValuesUnprepared("select pg_backend_pid()", [])
  return rows[0]?.[0] === checkout.driver.processId
}, Effect.scoped)
