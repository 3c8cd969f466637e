import type { EngineParts } from "../../services/cronqueue.ts"

/** What every part of a worker needs, and none of them changes. */
export interface Surroundings {
  /** The engine on the host's connections, which handlers use. */
  readonly host: EngineParts
  /** The engine on its own connections. */
  readonly engine: EngineParts
  /**
   * Milliseconds that only go forward, whatever happens to this machine's clock. They are whole and count from the
   * worker's start, because a small whole number takes no memory of its own.
   */
  readonly now: () => number
}
