import type { Effect } from "effect"
import type { Db } from "../shared/contract.ts"

/** The database as one run sees it. Closing its scope rolls back and frees whatever the run left open. */
export interface RunDatabase {
  readonly db: Db
  /** Runs the engine's own SQL for the plugin, without waiting for the plugin's open transaction. */
  readonly call: <A, E>(effect: Effect.Effect<A, E>) => Promise<A>
}

export const runEnded = () => new Error("This run has ended, so it can no longer use the database. Await every query.")
