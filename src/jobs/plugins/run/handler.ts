import { Data, Effect, Fiber, Option, RcMap } from "effect"
import type { SqlClient } from "effect/sql"
import { type Cronqueue, JobError, Jobs, Notifications, Outbox, type Run } from "../../../index.ts"
import { type Host, makeContext } from "../context/make.ts"
import { branding } from "../shared/branding.ts"
import type { JobParams, LogLine } from "../shared/contract.ts"
import { openRunDatabase } from "../db/open.ts"
import { templatesOf } from "../package/check.ts"
import { findSchedule } from "./runs.ts"
import type { Settings } from "../shared/settings.ts"
import { filesOf, findJob } from "../store/plugins.ts"
import { startRun } from "../store/runs.ts"
import { storedFiles } from "../store/stored-files.ts"
import { invoke } from "../code/invoke.ts"
import { openJournal } from "./journal.ts"
import { openCode } from "../code/modules.ts"
import { outsidePlugin } from "../code/strays.ts"

/** How long a handler that ignores its signal keeps its job locked. */
const grace = "60 seconds"

class Superseded extends Data.TaggedError("Superseded") {}

const failure = (code: string, message: string) => new JobError({ class: "permanent", code, message })

const runCommand = (key: string) => `cronqueue plugins run ${key.replace("/", " ")}`

const notRetried = (key: string) => failure("NotRetried", `A plugin's run is never retried. Run: ${runCommand(key)}`)

/** Whether someone has retried a job. One that was cancelled or skipped before it started has no run to show for it. */
const hasEndedBefore = (id: number) =>
  Jobs.get(id).pipe(
    Effect.map(({ runs }) =>
      runs.some(({ outcome }) => ["failed", "cancelled", "skipped", "expired"].includes(outcome)),
    ),
    Effect.catchTag("JobNotFound", Effect.die),
  )

const openRevision = Effect.fnUntraced(function* (digest: string) {
  const files = yield* filesOf(digest)
  if (files.size === 0) return yield* new Superseded()
  return { code: yield* openCode(files), templates: templatesOf(files) }
})

/** The engine's inbox, outbox and storage, behind a plugin's context. */
const openHost = Effect.fnUntraced(function* (pluginId: string) {
  const services = yield* Effect.context<Cronqueue>()
  const { db, call } = yield* openRunDatabase
  const engine = <A, E>(effect: Effect.Effect<A, E, Cronqueue>) => call(Effect.provideContext(effect, services))
  const host: Host = {
    db,
    branding: yield* branding,
    files: yield* storedFiles(pluginId, call),
    sendEmail: async ({ to, subject, text, html, replyTo }) =>
      (await engine(Outbox.add({ to, subject, text, html, replyTo }))).messageId,
    notify: async ({ userIds, title, message, type, data }) => {
      const users = userIds.map(String)
      await engine(Notifications.send({ users, title, message, level: type, kind: `plugin:${pluginId}`, data }))
    },
  }
  return host
})

/** Makes the engine's handler for every plugin's jobs. */
export const makeHandler = Effect.fnUntraced(function* (settings: Settings) {
  // A revision stays loaded between runs, as modules do, and a run keeps its own through an update.
  const revisions = yield* RcMap.make({ lookup: openRevision, idleTimeToLive: "25 hours" })
  const fork = Effect.runForkWith(yield* Effect.context<SqlClient.SqlClient>())

  const load = Effect.fnUntraced(
    function* (key: string) {
      const [pluginId = "", jobId = ""] = key.split("/")
      const { plugin, job } = yield* findJob(pluginId, jobId)
      const forget = RcMap.invalidate(revisions, plugin.digest)
      return { plugin, job, ...(yield* Effect.onError(RcMap.get(revisions, plugin.digest), () => forget)) }
    },
    Effect.retry({ while: (error) => error._tag === "Superseded", times: 3 }),
    Effect.catchTags({ Superseded: Effect.die, PluginNotFound: ({ message }) => failure("Removed", message) }),
  )

  return Effect.fnUntraced(function* ({ job: key }: { readonly job: string }, run: Run) {
    const { plugin, job, code, templates } = yield* load(key)
    // Any other way to make such a job, such as enqueueing its type, must not reach a plugin's code.
    if ((yield* findSchedule(plugin.id, job.id))?.id !== run.scheduleId) {
      return yield* failure("NotScheduled", `A plugin's job runs only on its schedule, or by: ${runCommand(key)}`)
    }
    if (yield* hasEndedBefore(run.id)) return yield* notRetried(key)
    if (!plugin.active) return yield* run.skip("plugin inactive")

    const trigger = run.trigger ?? "manual"
    const triggeredBy = /^\d{1,15}$/.test(run.triggeredBy ?? "") ? Number(run.triggeredBy) : null
    const slot = trigger === "schedule" ? run.scheduledFor : null
    const started = yield* startRun({ id: run.id, plugin: plugin.id, job: job.id, trigger, triggeredBy, slot })
    if (started === undefined) return yield* notRetried(key)

    const print = ({ level, message }: LogLine) => {
      run.log(message, level)
      const log = { info: Effect.logInfo, warn: Effect.logWarning, error: Effect.logError }[level]
      outsidePlugin(() => fork(log(`[Scheduler] ${key}: ${message}`)))
    }
    // Opened before the database, so that it is stored after an abandoned transaction is rolled back.
    const { logger, end } = yield* openJournal(run.id, print)
    const abort = new AbortController()
    const host = yield* openHost(plugin.id)
    const ctx = makeContext({ ...plugin.manifest, templates }, host, {
      trigger,
      triggeredBy,
      logger,
      signal: abort.signal,
    })
    const params: JobParams = {
      jobId: job.id,
      runId: run.id,
      scheduledFor: started.scheduledFor.toISOString(),
      trigger,
    }

    const seconds = job.timeoutSeconds ?? settings.timeoutSeconds
    const call = yield* invoke({ code, handler: job.handler, params, ctx, abort }).pipe(
      Effect.onInterrupt(() => Effect.sync(() => abort.abort())),
      Effect.forkScoped,
    )
    const ending = Option.getOrUndefined(yield* Effect.timeoutOption(Fiber.join(call), seconds * 1000))
    if (ending === undefined) {
      const error = `Timed out after ${seconds} s`
      end({ status: "timeout", error })
      abort.abort(new DOMException(error, "TimeoutError"))
      yield* Effect.timeoutOption(Fiber.join(call), grace)
      return yield* failure("Timeout", error)
    }
    end(ending)
    if (ending.status === "failed") return yield* failure("PluginFailed", ending.error)
    run.report({ summary: ending.result?.summary })
    return ending.result?.data ?? null
  }, Effect.scoped)
})
