import type { Handler, Payload } from "./queue.ts"

/** For queues that hand over a whole batch: runs its jobs `atOnce` at a time. */
export async function runInParallel(payloads: readonly Payload[], atOnce: number, handler: Handler): Promise<void> {
  const remaining = payloads.values()
  const runRemaining = async () => {
    for (const payload of remaining) await handler(payload)
  }
  await Promise.all(Array.from({ length: atOnce }, runRemaining))
}
