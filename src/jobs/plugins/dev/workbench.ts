import { Clock, Effect, Fiber } from "effect"
import { randomUUID } from "node:crypto"
import { readdir, readFile } from "node:fs/promises"
import { join } from "node:path"
import type { FileStore } from "../context/files.ts"
import { type Grants, makeContext } from "../context/make.ts"
import type { CheckedNotification, RenderedEmail } from "../context/messages.ts"
import { branding } from "../shared/branding.ts"
import type { JobContext, JobParams, LogLine } from "../shared/contract.ts"
import { openRunDatabase } from "../db/open.ts"
import { migrate } from "../db/plugin-schema.ts"
import type { Package } from "../package/check.ts"
import type { ScheduledJob } from "../package/manifest.ts"
import { textOf } from "../package/read.ts"
import { invoke } from "../code/invoke.ts"
import { makeLogger } from "../code/limits.ts"
import type { Code } from "../code/modules.ts"
import { settings } from "../shared/settings.ts"

/** Takes the place of the engine while a plugin is being written: nothing is delivered. */
export interface Bench {
  readonly onLog: (line: LogLine) => void
  readonly onEmail: (email: RenderedEmail) => void
  readonly onNotification: (notification: CheckedNotification) => void
  readonly files: FileStore
  /** Becomes `ctx.devMode`. */
  readonly devMode: boolean
}

export const grantsOf = ({ manifest, templates }: Package): Grants => ({ ...manifest, templates })

/** `migrations/dev/*.sql` of a plugin's folder: sample data, which is never packed. */
const readFixtures = async (path: string) => {
  const folder = join(path, "migrations", "dev")
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(".sql")).sort()
  return Promise.all(
    names.map(async (name) => ({ filename: `dev/${name}`, sql: textOf(await readFile(join(folder, name))) })),
  )
}

/** Runs a package's new migrations without installing it, then those in the `fixturesFrom` folder's `migrations/dev`. */
export const migrateForDevelopment = Effect.fnUntraced(function* (pkg: Package, fixturesFrom?: string) {
  const fixtures = fixturesFrom === undefined ? [] : yield* Effect.promise(() => readFixtures(fixturesFrom))
  return yield* migrate(
    { ...pkg, migrations: [...pkg.migrations, ...fixtures] },
    { first: Effect.void, last: Effect.void },
  )
})

/** A context on a real database, whose messages go to the bench. */
export const benchContext = Effect.fnUntraced(function* (
  grants: Grants,
  bench: Bench,
  run: Pick<JobContext, "trigger" | "triggeredBy" | "signal">,
) {
  const { db } = yield* openRunDatabase
  const { logger, finish } = makeLogger(bench.onLog)
  yield* Effect.addFinalizer(() => Effect.sync(finish))
  const sendEmail = async (email: RenderedEmail) => {
    bench.onEmail(email)
    return randomUUID()
  }
  const notify = async (notification: CheckedNotification) => bench.onNotification(notification)
  const host = { db, files: bench.files, branding: yield* branding, sendEmail, notify }
  return makeContext(grants, host, { ...run, logger, ...(bench.devMode && { devMode: true }) })
})

/** Runs a job by hand. Its timeout aborts the signal, but the handler is awaited to its end. */
export const runOnBench = Effect.fnUntraced(function* (
  { pkg, code, job }: { readonly pkg: Package; readonly code: Code; readonly job: ScheduledJob },
  bench: Bench,
  given: Partial<JobParams> = {},
) {
  const scheduledFor = new Date(yield* Clock.currentTimeMillis).toISOString()
  const params: JobParams = { jobId: job.id, runId: 0, scheduledFor, trigger: "manual", ...given }
  const abort = new AbortController()
  const ctx = yield* benchContext(grantsOf(pkg), bench, {
    trigger: params.trigger,
    triggeredBy: null,
    signal: abort.signal,
  })
  const seconds = job.timeoutSeconds ?? (yield* Effect.orDie(settings)).timeoutSeconds
  const alarm = yield* Effect.sync(() => {
    ctx.logger.warn(`The timeout of ${seconds} s has passed, and the signal was aborted`)
    abort.abort(new DOMException(`Timed out after ${seconds} s`, "TimeoutError"))
  }).pipe(Effect.delay(seconds * 1000), Effect.forkChild)
  return yield* Effect.tap(invoke({ code, handler: job.handler, params, ctx, abort }), Fiber.interrupt(alarm))
}, Effect.scoped)
