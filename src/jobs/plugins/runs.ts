import { Effect } from "effect"
import { Engine, Jobs, Schedules } from "../../index.ts"
import { PluginInactive, RunNotStarted } from "./errors.ts"
import { jobTypeName, keyOf, sourceName } from "./job-type.ts"
import { findJob } from "./store/plugins.ts"
import { runningIds, saveRun, storedRuns } from "./store/runs.ts"
import type { PluginRun } from "./views.ts"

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

const skipped = (scheduledFor: Date, slots: number): PluginRun => ({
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
  schedule: Effect.Success<ReturnType<typeof findSchedule>>,
  limit: number,
) {
  const ran = yield* storedRuns(plugin, job, { limit })
  const ledger =
    schedule?.catchUp === "skip"
      ? yield* Schedules.ledger(schedule.id, { limit }).pipe(
          Effect.catchTags({ ScheduleNotFound: () => Effect.succeed([]), InvalidSchedule: Effect.die }),
        )
      : []
  const missed = ledger.filter(({ outcome }) => outcome === "missed").map(({ from, slots }) => skipped(from, slots))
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

/** Waits up to 20 s for a run to end. Where no instance is serving, this one runs it. */
export const waitForRun = Effect.fnUntraced(function* (plugin: string, job: string, id: number) {
  yield* findJob(plugin, job)
  if (!(yield* Engine.isServed)) yield* Effect.orDie(Engine.tick({ types: [jobTypeName] }))
  for (let waited = 0; ; waited += 200) {
    const run = yield* findRun(plugin, job, id)
    if (waited >= 20_000 || (run !== null && run.status !== "running")) return run
    yield* Effect.sleep(200)
  }
})
