import { Effect } from "effect"
import type { SqlClient } from "effect/sql"
import type { SqlError } from "effect/sql/SqlError"
import {
  type Cronqueue,
  Engine,
  type JobDefinition,
  Schedules,
  Source,
  Switches,
  type TimingInput,
} from "../../../index.ts"

/** The one schedule of a job type that runs for no tenant in particular. */
export interface GlobalSchedule {
  readonly job: JobDefinition
  readonly timing: TimingInput
  /** Whether the built-in handler has what it needs. A host's handler does not wait for this. */
  readonly isSetUp?: Effect.Effect<boolean, SqlError, Cronqueue | SqlClient.SqlClient>
}

const globalSourceName = "office"

const isWanted = Effect.fnUntraced(function* ({ job: { name, options }, isSetUp }: GlobalSchedule) {
  if (!(yield* Engine.handles(name))) return false
  if (isSetUp && !(yield* Engine.handles(name, { fallback: false })) && !(yield* isSetUp)) return false
  if (options.switch && !(yield* Switches.isOn(options.switch))) return false
  const existing = yield* Schedules.list({ type: name })
  return !existing.some(({ source, state, tenant }) => source !== globalSourceName && state !== "retired" && !tenant)
})

/**
 * Lists each schedule, under its type's name, while the type has a handler and its switch is on.
 * A schedule that the host makes for a type takes the place of the one here.
 */
export const globalSource = (schedules: ReadonlyArray<GlobalSchedule>) =>
  Source.untyped(
    globalSourceName,
    Effect.map(Effect.filter(schedules, isWanted), (wanted) =>
      wanted.map(({ job, timing }) => ({ key: job.name, type: job.name, payload: {}, ...timing })),
    ),
    { scope: "global" },
  )

/** Applies a change of set-up at once: to the global schedules, and to the sources named after these job types. */
export const refreshSources = (jobs: ReadonlyArray<JobDefinition>) =>
  Effect.forEach([globalSourceName, ...jobs.map(({ name }) => name)], (name) => Source.refresh(name), { discard: true })
