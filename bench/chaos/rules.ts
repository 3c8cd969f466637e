/** What the workload asks of the engine, and the checker holds it to. */
export const rules = {
  concurrency: 2,
  startsPerSecond: 10,
  slotMs: 2000,
  recoveryMs: 30_000,
  /** In each batch one item fails for good, and one enqueues another, which joins the batch. */
  batchItems: 8,
} as const
