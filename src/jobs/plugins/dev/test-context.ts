import { Effect, Exit, Layer, ManagedRuntime, Scope } from "effect"
import { Database } from "../../../index.ts"
import { memoryFiles } from "../context/memory-files.ts"
import type { CheckedNotification, RenderedEmail } from "../context/messages.ts"
import type { JobContext, JobParams, JobResult, LogLine } from "../shared/contract.ts"
import { type Bench, benchContext, grantsOf, migrateForDevelopment, runOnBench } from "./workbench.ts"
import { authTables, createAuthTables } from "../db/auth-tables.ts"
import { PluginNotFound } from "../shared/errors.ts"
import { checkPackage } from "../package/check.ts"
import { readPath } from "../package/read.ts"
import { openCode } from "../code/modules.ts"

/** How to build a plugin's context for a test. */
export interface PluginContextOptions {
  /** A PostgreSQL database to use. The default is an empty one in memory. */
  readonly databaseUrl?: string
  /** Whether to load the sample data in `migrations/dev`; default false. */
  readonly fixtures?: boolean
  /** Default `"manual"`. */
  readonly trigger?: JobContext["trigger"]
  /** Default null. */
  readonly triggeredBy?: number
  /** Becomes `ctx.devMode`. Default: true only in a `run` that is given `today`. */
  readonly devMode?: boolean
  /** Becomes `ctx.signal`. */
  readonly signal?: AbortSignal
}

/** A plugin's context, and what has been done with it. */
export interface PluginContext extends AsyncDisposable {
  /** To give to a handler that the test imports, and to set up and read the database. */
  readonly ctx: JobContext
  readonly logs: ReadonlyArray<LogLine>
  readonly emails: ReadonlyArray<RenderedEmail>
  readonly notifications: ReadonlyArray<CheckedNotification>
  /** Loads a job of the manifest and runs it in a context of its own. Rejects where the run would fail. */
  readonly run: (jobId: string, params?: Partial<JobParams>) => Promise<JobResult | null>
  /** Closes the database. */
  readonly close: () => Promise<void>
}

/** Does the work of `pluginContext` in `cronqueue/testing`. */
export const openTestContext = async (path: string, options: PluginContextOptions): Promise<PluginContext> => {
  const pkg = await Effect.runPromise(Effect.flatMap(readPath(path), checkPackage))
  const {
    databaseUrl,
    fixtures,
    trigger = "manual",
    triggeredBy = null,
    signal = new AbortController().signal,
  } = options
  const runtime = ManagedRuntime.make(
    Layer.orDie(databaseUrl === undefined ? Database.embedded({}) : Database.postgres(databaseUrl)),
  )
  const logs: Array<LogLine> = []
  const emails: Array<RenderedEmail> = []
  const notifications: Array<CheckedNotification> = []
  const bench: Bench = {
    files: memoryFiles(),
    devMode: options.devMode ?? false,
    onLog: (line) => logs.push(line),
    onEmail: (email) => emails.push(email),
    onNotification: (notification) => notifications.push(notification),
  }

  const scope = Scope.makeUnsafe()
  const close = () => Effect.runPromise(Effect.andThen(Scope.close(scope, Exit.void), runtime.disposeEffect))
  const open = Effect.gen(function* () {
    // A test may fill any of them, whether or not the plugin names it.
    yield* createAuthTables(authTables)
    yield* migrateForDevelopment(pkg, fixtures ? path : undefined)
    return {
      code: yield* openCode(pkg.files),
      ctx: yield* benchContext(grantsOf(pkg), bench, { trigger, triggeredBy, signal }),
    }
  })
  const { code, ctx } = await runtime.runPromise(Scope.provide(open, scope)).catch(async (error: unknown) => {
    await close()
    throw error
  })

  const run = async (jobId: string, params?: Partial<JobParams>) => {
    const { id, scheduledJobs } = pkg.manifest
    const job = scheduledJobs.find((job) => job.id === jobId)
    if (job === undefined)
      throw new PluginNotFound({ plugin: id, job: jobId, known: scheduledJobs.map((job) => job.id) })
    const devMode = options.devMode ?? params?.today !== undefined
    const ending = await runtime.runPromise(
      runOnBench({ pkg, code, job }, { ...bench, devMode }, { trigger, ...params }),
    )
    if (ending.status === "failed") throw new Error(ending.error)
    return ending.result
  }
  return { ctx, logs, emails, notifications, run, close, [Symbol.asyncDispose]: close }
}
