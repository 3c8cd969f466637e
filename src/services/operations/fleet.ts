import { Effect } from "effect"
import { Cronqueue } from "../cronqueue.ts"
import * as Rights from "../rights.ts"
import * as Switches from "../switches.ts"
import type { BreakerInfo, PauseInfo, SwitchInfo, WorkerInfo } from "./views/overview.ts"
import type { PassReport } from "./views/status.ts"

/** With no sign of life for this long, the engine counts as down. A crontab gives one every minute. */
const heartbeatLimitSeconds = 180

export const listWorkers = Effect.gen(function* () {
  const { sql, settings } = yield* Cronqueue
  // Workers mark each other as suspect, so the last one to die has to be told by its silence.
  // Under the test kit none renews its lease, and having a row is the sign of life.
  return yield* sql<WorkerInfo>`
    select id, name, mode, concurrency, to_jsonb(types) as types, started_at as "startedAt",
      case when ${settings.polls}::boolean then seen_at else cronqueue.now() end as "seenAt",
      suspect_at is not null or seen_at < cronqueue.now() - cronqueue.ms(lease_ms) as suspect,
      (select count(*)::int from cronqueue.job where state = 'running' and worker_id = w.id) as running
    from cronqueue.worker w order by id`
})

/** A breaker's last error can come from any tenant's job, so it is only for those who see everything. */
export const listBreakers = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const seesAll = yield* Rights.allows(null)
  return yield* sql<BreakerInfo>`
    select name, opened_at is not null as open, failures, opened_at as "openedAt", probe_at as "probeAt",
      case when ${seesAll}::boolean then last_error end as "lastError",
      case when ${seesAll}::boolean then last_error_localized end as "localizedError"
    from cronqueue.breaker order by name`
})

const engineSwitches = ["master", "maintenance"]

/** The engine's own two first. */
export const listSwitches = Effect.map(Switches.list, (all): Array<SwitchInfo> => [
  ...engineSwitches.flatMap((name) => all.filter((item) => item.name === name)),
  ...all.filter(({ name }) => !engineSwitches.includes(name)),
])

export interface PassRow {
  readonly now: Date
  readonly lockedBy: number | null
  readonly lockedAt: Date | null
  readonly heartbeatAt: Date | null
  readonly summedUpAt: Date | null
  /** When the master or the maintenance switch was last turned. */
  readonly switchedAt: Date | null
  readonly summary: (typeof PassReport.Type & { readonly types?: ReadonlyArray<string> }) | null
}

const latest = (times: ReadonlyArray<Date | null>) =>
  times.reduce((best, time) => (time !== null && (best === null || time > best) ? time : best), null)

/** Who runs jobs, and what holds them back. */
export const readFleet = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const [pass] = yield* sql<PassRow>`
    select cronqueue.now() as now, locked_by as "lockedBy", locked_at as "lockedAt", heartbeat_at as "heartbeatAt", summary,
      summed_up_at as "summedUpAt",
      (select max(changed_at) from cronqueue.switch where name = any(${engineSwitches}::text[]) and changed_at <= cronqueue.now()) as "switchedAt"
    from (select) one left join cronqueue.pass on true`
  if (pass === undefined) return yield* Effect.die("A select from one row gave none")
  const workers = yield* listWorkers
  const switches = yield* listSwitches
  const pauses = yield* Switches.pauses
  const breakers = yield* listBreakers

  const { now } = pass
  const isRecent = (time: Date | null) =>
    time !== null && now.getTime() - time.getTime() <= heartbeatLimitSeconds * 1000
  const heartbeatAt = latest([pass.heartbeatAt, ...workers.map((worker) => worker.seenAt)])
  const live = workers.filter((worker) => !worker.suspect)
  const passTypes = isRecent(pass.heartbeatAt) ? pass.summary?.types : undefined
  return {
    now,
    pass,
    heartbeatAt,
    beating: isRecent(heartbeatAt),
    workers,
    switches,
    pauses,
    breakers,
    /** Whether passes are working through more jobs than they have room for. */
    passesAreFull:
      isRecent(pass.summedUpAt) &&
      pass.summary !== null &&
      pass.summary.processed > 0 &&
      pass.summary.stoppedBy !== "drained",
    passesCome: isRecent(pass.heartbeatAt),
    /** Whether a worker is alive, or passes keep coming. */
    active: live.length > 0 || isRecent(pass.heartbeatAt),
    workersFor: (type: string) => live.filter((worker) => worker.types.includes(type)),
    /** Whether the engine runs, and no part of it has a handler for this type. */
    lacksHandler: (type: string) =>
      (live.length > 0 || passTypes !== undefined) &&
      !live.some((worker) => worker.types.includes(type)) &&
      !passTypes?.includes(type),
    isOn: (name: string) => switches.find((item) => item.name === name)?.on,
    isPaused: (kind: PauseInfo["kind"], name: string | null) =>
      pauses.some((pause) => pause.kind === kind && pause.name === name),
  }
})
export type Fleet = Effect.Success<typeof readFleet>
