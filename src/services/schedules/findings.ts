import { Effect } from "effect"
import { CALENDAR_PREFIX } from "../../domain/schedules/calendar-rows.ts"
import { scheduleName } from "../../domain/schedules/entry.ts"
import { Cronqueue } from "../cronqueue.ts"
import { reason } from "../operations/views/reasons.ts"
import type { Reason } from "../operations/views/why.ts"
import * as Source from "./source.ts"
import type { SourceInfo } from "./views.ts"

export const sourceFaults = ({ name, error, failingSince, problems }: SourceInfo): Array<Reason> => [
  ...(error === null ? [] : [error]).map((cause) =>
    reason(
      "source_failing",
      `The source "${name}" is failing: ${cause}`,
      "Its schedules stay as they were until it can be read again.",
      { name, error: cause, since: failingSince },
    ),
  ),
  ...problems.map(({ key, message }) =>
    reason(
      "entry_invalid",
      `The source "${name}" has a bad entry${key === null ? "" : `, "${key}"`}. ${message}`,
      "Correct it in the source. Until then its schedule stays as it was, and the others are not affected.",
      { name, key, error: message },
    ),
  ),
]

export const sourceUndeclared = ({ name }: SourceInfo) =>
  reason(
    "source_undeclared",
    `No running instance declares the source "${name}", so ${name.startsWith(CALENDAR_PREFIX) ? "that calendar stays as it was last read" : "its slots do not fire"}.`,
    `Start one that does. If the source is gone for good, run \`cronqueue schedules forget ${name}\`.`,
    { name },
  )

export const cannotFire = (name: string, error: string) =>
  reason(
    "schedule_error",
    `The slot of the schedule "${name}" cannot become a job: ${error}`,
    "Remove the cause. It is tried again each minute.",
    { name, error },
  )

/** What status has to say about sources, and about schedules that cannot fire. */
export const scheduleFindings = Effect.gen(function* () {
  const { sql } = yield* Cronqueue
  const newest = [...new Map((yield* Source.list).map((source) => [source.name, source])).values()]
  const stuck = yield* sql<{ source: string; key: string; error: string }>`
    select source, key, error from cronqueue.schedule where error is not null order by id limit 20`
  return {
    problems: [...newest.flatMap(sourceFaults), ...stuck.map((row) => cannotFire(scheduleName(row), row.error))],
    warnings: newest.filter(({ declared, entries }) => !declared && entries > 0).map(sourceUndeclared),
  }
})
