/** What the workload asks of the engine, and the checker holds it to. */
export const rules = {
  concurrency: 2,
  startsPerSecond: 10,
  slotMs: 2000,
  recoveryMs: 30_000,
  /** How soon after a fault of the database an enqueue has to work again. */
  resumeMs: 15_000,
  /** How long work may stand still before status has to say so. */
  stallMs: 60_000,
  /** In each batch one item fails for good, and one enqueues another, which joins the batch. */
  batchItems: 8,
} as const
