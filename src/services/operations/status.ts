import { Cause, Effect, type Schema } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { inLocale, type Text } from "../../domain/text.ts"
import { Cronqueue, now } from "../cronqueue.ts"
import type { StatusSectionContent } from "../registry.ts"
import { scheduleFindings } from "../schedules/findings.ts"
import { lateSchedules } from "../schedules/late.ts"
import { failingAlertChannels } from "./alert-channels.ts"
import { readBacklog } from "./backlog.ts"
import { clockFindings } from "./clock.ts"
import { databaseFindings } from "./database-findings.ts"
import { type Fleet, readFleet } from "./fleet.ts"
import { haltedSequences } from "./halted-sequences.ts"
import { describeTypes } from "./overview.ts"
import { plannedAfresh } from "./planner.ts"
import { stallProblems } from "./stalls.ts"
import { vacuumWarnings } from "./vacuum.ts"
import type { TypeBacklog } from "./views/overview.ts"
import {
  addHandler,
  breakerOpen,
  inMaintenance,
  masterOff,
  outcomesSetAside,
  plural,
  reason,
  startEngine,
  timeText,
  workerSilent,
} from "./views/reasons.ts"
import type { Status } from "./views/status.ts"

/** One broken section must not take the page down: that is when the page is needed. */
const readSection = (name: string, read: Effect.Effect<StatusSectionContent, unknown>) =>
  read.pipe(
    Effect.timeout("5 seconds"),
    Effect.map((content) => ({ ...content, data: JSON.parse(JSON.stringify(content.data ?? null)) as Schema.Json })),
    Effect.catchCause((cause) => {
      const problem = Cause.prettyErrors(cause)[0]?.message || "it took over 5 seconds"
      const problems = [`The status section "${name}" could not be read: ${problem}`]
      return Effect.succeed({ title: name, lines: [], problems, warnings: [], data: null })
    }),
    Effect.map((content) => ({ name, ...content })),
  )

const sectionFinding = (name: string, text: Text) =>
  Object.assign(
    reason("section", inLocale(text, "en"), null, { name }),
    typeof text === "string" ? {} : { localized: text },
  )

const heartbeatProblems = ({ beating, heartbeatAt: at, now }: Fleet) => {
  if (beating) return []
  if (at === null) return [reason("no_heartbeat", "No worker is running, and no pass has ever run.", startEngine)]
  const seconds = Math.round((now.getTime() - at.getTime()) / 1000)
  const message = `The last heartbeat was at ${timeText(at)}, ${plural(seconds, "second")} ago, so jobs are not running.`
  return [reason("stale_heartbeat", message, startEngine, { at, seconds })]
}

const switchesThatStop = ({ isOn }: Fleet) => [
  ...(isOn("master") === false ? [masterOff] : []),
  ...(isOn("maintenance") ? [inMaintenance] : []),
]

/** Why no job at all can start, if that is so. Unlike status it is cheap, and names no tenant. */
export const readStandstill = Effect.map(readFleet, (fleet) => [
  ...switchesThatStop(fleet),
  ...heartbeatProblems(fleet),
])

const unbound = ({ type, ready: jobs }: TypeBacklog) =>
  reason(
    "no_handler",
    `No running instance has a handler for "${type}", which has ${plural(jobs, "job")} waiting.`,
    addHandler,
    { type, jobs },
  )

const stepFailing = ({ name, error }: Status["failingSteps"][number]) =>
  reason(
    "step_failing",
    `The step "${name}" is failing: ${error}`,
    "It is tried again by itself; the log has the cause.",
    { name, error },
  )

// cron reads a bare % as a new line.
const crontabLine = (tickCommand: string) => `* * * * * ${tickCommand.replaceAll("%", "\\%")}`

/** All that can be said while a lock keeps the tables from being read. Never returns while there is no such lock. */
const whenLockedOut = Effect.fnUntraced(function* (tickCommand: string) {
  const { problems } = yield* Effect.repeat(Effect.delay(databaseFindings, "1 second"), {
    until: (found) => found.stopsReads,
  })
  const report: Status = {
    ok: false,
    now: yield* now,
    problems,
    warnings: [],
    heartbeatAt: null,
    lock: null,
    lastPass: null,
    workers: [],
    switches: [],
    pauses: [],
    breakers: [],
    backlog: [],
    unboundTypes: [],
    failingSteps: [],
    sections: [],
    crontab: crontabLine(tickCommand),
  }
  return report
})

const readWhole = Effect.fnUntraced(function* (tickCommand: string) {
  const { sql, registry } = yield* Cronqueue
  const database = yield* databaseFindings
  const fleet = yield* readFleet
  const types = yield* describeTypes(yield* readBacklog, fleet)
  const failingSteps = yield* sql<Status["failingSteps"][number]>`
    select name, error, failing_since as since from cronqueue.step where error is not null order by name`
  const setAside = yield* sql<{ type: string; jobs: number; cause: string }>`
    select type, count(*)::int as jobs, min(cause) as cause from cronqueue.set_aside_job group by type order by type`
  const sections = yield* Effect.forEach(registry.sections, ([name, read]) => readSection(name, read), {
    concurrency: 4,
  })
  const ofSections = (kind: "problems" | "warnings") =>
    sections.flatMap((section) => (section[kind] ?? []).map((text) => sectionFinding(section.name, text)))

  const schedules = yield* scheduleFindings
  const late = yield* plannedAfresh(lateSchedules())
  const clock = yield* clockFindings
  const unboundTypes = types.filter(({ type, ready }) => ready > 0 && fleet.lacksHandler(type))
  const problems = [
    ...database.problems,
    ...heartbeatProblems(fleet),
    ...(yield* stallProblems(fleet)),
    ...clock.problems,
    ...unboundTypes.map(unbound),
    ...failingSteps.map(stepFailing),
    ...setAside.map(({ type, jobs, cause }) => outcomesSetAside(type, jobs, cause)),
    ...(yield* haltedSequences),
    ...schedules.problems,
    ...late.problems,
    ...fleet.breakers.filter((breaker) => breaker.open).map(breakerOpen),
    ...(yield* failingAlertChannels),
    ...ofSections("problems"),
  ]
  const warnings = [
    // An operator chose these, so they are no faults.
    ...switchesThatStop(fleet),
    ...fleet.workers.filter((worker) => worker.suspect).map(workerSilent),
    ...schedules.warnings,
    ...late.warnings,
    ...clock.warnings,
    ...(yield* vacuumWarnings),
    ...ofSections("warnings"),
  ]
  const { lockedBy, lockedAt, summary } = fleet.pass
  const report: Status = {
    ok: problems.length === 0,
    now: fleet.now,
    problems,
    warnings,
    heartbeatAt: fleet.heartbeatAt,
    lock: lockedBy === null || lockedAt === null ? null : { workerId: lockedBy, since: lockedAt },
    lastPass: summary,
    workers: fleet.workers,
    switches: fleet.switches,
    pauses: fleet.pauses,
    breakers: fleet.breakers,
    backlog: types.filter(({ blocked, scheduled, ready, running }) => blocked + scheduled + ready + running > 0),
    unboundTypes: unboundTypes.map(({ type }) => type),
    failingSteps,
    sections: sections.map(({ name, title, lines, data }) => ({ name, title, lines, data })),
    crontab: crontabLine(tickCommand),
  }
  return report
})

/** Whether the engine is well, and what it is doing. `tickCommand` is what the crontab line should run. */
export const readStatus = (tickCommand: string): Effect.Effect<Status, SqlError, Cronqueue> =>
  Effect.raceFirst(
    readWhole(tickCommand),
    Effect.catch(whenLockedOut(tickCommand), () => Effect.never),
  )

/** Whether the engine is well, and what it is doing: what `cronqueue status` shows. */
export const status = readStatus("cronqueue tick")
