import { Effect } from "effect"
import { Engine, Jobs, Schedules } from "../../../index.ts"
import { PluginInactive, RunNotStarted } from "../shared/errors.ts"
import { jobTypeName, keyOf, sourceName } from "../shared/job-type.ts"
import { settings } from "../shared/settings.ts"
import { findJob, installedPlugins } from "../store/plugins.ts"
import { runningIds, saveRun, storedRuns } from "../store/runs.ts"
import { saveSkips, type Skip, storedSkips } from "../store/skips.ts"
import type { PluginRun } from "../shared/views.ts"

export const findSchedule = (plugin: string, job: string) =>
  Schedules.get({ source: sourceName, key: keyOf(plugin, job) }).pipe(
    Effect.catchTags({ ScheduleNotFound: () => Effect.undefined, InvalidSchedule: Effect.die }),
  )

const engineJob = (id: number) => Effect.catchTag(Jobs.get(id), "JobNotFound", () => Effect.undefined)

const isUnfinished = (state: string | undefined) => state === "scheduled" || state === "ready" || state === "running"

/** Ends the records of runs whose instance died, once the engine has ended their jobs. */
export const settleInterrupted = Effect.gen(function* () {
  for (const { id } of yield* runningIds) {
    const state = (yield* engineJob(id))?.state
    if (isUnfinished(state)) continue
    const error = "Interrupted: its instance stopped during the run"
    yield* saveRun(id, state === "succeeded" ? { status: "success" } : { status: "failed", error })
  }
})

type FoundSchedule = Effect.Success<ReturnType<typeof findSchedule>>

/** Logs the slots that `catchUp: "skip"` has passed over. */
const recordSkips = Effect.fnUntraced(function* (plugin: string, job: string, schedule: FoundSchedule) {
  if (schedule?.catchUp !== "skip") return
  const ledger = yield* Schedules.ledger(schedule.id).pipe(
    Effect.catchTags({ ScheduleNotFound: () => Effect.succeed([]), InvalidSchedule: Effect.die }),
  )
  const missed = ledger.filter(({ outcome }) => outcome === "missed")
  if (missed.length > 0) yield* saveSkips(plugin, job, missed, (yield* Effect.orDie(settings)).retentionDays)
})

/** The same for every job, so that none is pruned from the ledger before anyone has looked. */
export const recordAllSkips = Effect.gen(function* () {
  for (const { id, manifest } of yield* installedPlugins) {
    for (const job of manifest.scheduledJobs) yield* recordSkips(id, job.id, yield* findSchedule(id, job.id))
  }
})

const skipped = ({ from: scheduledFor, slots }: Skip): PluginRun => ({
  id: null,
  status: "skipped",
  trigger: "schedule",
  triggeredBy: null,
  scheduledFor,
  startedAt: null,
  finishedAt: null,
  summary: slots === 1 ? "Too late to run" : `${slots} slots were too late to run`,
  data: null,
  truncated: false,
  error: null,
  logs: [],
})

/** A job's runs, and the slots that `catchUp: "skip"` passed over, newest first. */
export const runsOf = Effect.fnUntraced(function* (
  plugin: string,
  job: string,
  schedule: FoundSchedule,
  limit: number,
) {
  const ran = yield* storedRuns(plugin, job, { limit })
  yield* recordSkips(plugin, job, schedule)
  const missed = (yield* storedSkips(plugin, job, limit)).map(skipped)
  const time = (run: PluginRun) => (run.startedAt ?? run.scheduledFor).getTime()
  return [...ran, ...missed].sort((a, b) => time(b) - time(a)).slice(0, limit)
})

export const listRuns = Effect.fnUntraced(function* (plugin: string, job: string, limit = 20) {
  yield* findJob(plugin, job)
  yield* settleInterrupted
  return yield* runsOf(plugin, job, yield* findSchedule(plugin, job), limit)
})

export const runNow = Effect.fnUntraced(function* (
  pluginId: string,
  job: string,
  options: { readonly user?: number | undefined } = {},
) {
  const { plugin } = yield* findJob(pluginId, job)
  if (!plugin.active) return yield* new PluginInactive({ plugin: pluginId })
  const { jobIds } = yield* Schedules.runNow(
    { source: sourceName, key: keyOf(pluginId, job) },
    { by: options.user?.toString() },
  )
  return { id: jobIds[0] as number }
})

/** A run as it stands: null while it waits to start. Fails where its job ended without starting it. */
const findRun = Effect.fnUntraced(function* (plugin: string, job: string, id: number) {
  const queued = yield* engineJob(id)
  yield* settleInterrupted
  const [run] = yield* storedRuns(plugin, job, { id, limit: 1 })
  if (run !== undefined || isUnfinished(queued?.state)) return run ?? null
  return yield* new RunNotStarted({ id, reason: queued?.error ?? queued?.state ?? "there is no such job" })
})

/**
 * Gives a run once it has ended, or as it stands after 20 s. Where no instance is serving, this one first runs it, which
 * takes as long as the run does.
 */
export const waitForRun = Effect.fnUntraced(function* (plugin: string, job: string, id: number) {
  yield* findJob(plugin, job)
  if (!(yield* Engine.isServed)) yield* Effect.orDie(Engine.tick({ types: [jobTypeName] }))
  for (let waited = 0; ; waited += 200) {
    const run = yield* findRun(plugin, job, id)
    if (waited >= 20_000 || (run !== null && run.status !== "running")) return run
    yield* Effect.sleep(200)
  }
})
