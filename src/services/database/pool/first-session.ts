import { Effect } from "effect"
import type { Endpoint } from "../address/endpoints.ts"
import { type Client, joining } from "./client.ts"
import { Monitor } from "./monitor.ts"
import { readSession } from "./session.ts"

/**
 * Reads the session of a pool that no monitor watches yet. It gets one for this statement, because a start-up whose
 * first connection goes silent would otherwise wait for ever.
 */
export const readFirstSession = Effect.fnUntraced(function* (pool: Client, endpoint: Endpoint) {
  return yield* readSession(joining(pool, pool, yield* Monitor.make([endpoint])))
}, Effect.scoped)
