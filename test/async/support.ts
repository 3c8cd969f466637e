import { Effect, Exit, Scope } from "effect"
import { onTestFinished } from "vitest"
import { connectTest, type Part, QueueError, type TestOptions, type TestQueue } from "../../src/async/index.ts"
import { hasPostgres, migratedPostgresUrl } from "../support/databases.ts"

/** The address of a migrated database that lasts for this test. */
export const postgresUrl = async (): Promise<string> => {
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  return Effect.runPromise(Scope.provide(migratedPostgresUrl, scope))
}

/** A test queue on the quicker database that this machine has, which runs these parts until the test ends. */
export const working = async (parts: ReadonlyArray<Part>, options?: TestOptions): Promise<TestQueue> => {
  const queue = await connectTest({ databaseUrl: hasPostgres ? await postgresUrl() : undefined, ...options })
  onTestFinished(queue.close)
  await queue.work(parts)
  return queue
}

export const refusal = async (call: Promise<unknown>): Promise<QueueError> => {
  const error: unknown = await call.then(
    () => new Error("It was not refused."),
    (reason: unknown) => reason,
  )
  if (error instanceof QueueError) return error
  throw error
}
