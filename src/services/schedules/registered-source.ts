import type { Duration, Effect } from "effect"
import type { JobDefinition } from "../../domain/job-definition.ts"
import type { EntryRules } from "../../domain/schedules/entry.ts"
import { collectionOf, type Registrations } from "../registry.ts"

/** Which seeding step reads a source. */
export type SourceScope = "global" | "tenant"

/** A source that lists a calendar's days, and no schedules. */
export interface CalendarSource {
  readonly name: string
  /** Checks the rows, and gives the packed days. */
  readonly read: (rows: Iterable<unknown>) => Effect.Effect<string, string>
}

export interface RegisteredSource {
  readonly name: string
  readonly revision: string
  readonly scope: SourceScope
  readonly list: Effect.Effect<Iterable<unknown>, unknown>
  /** The list is part of the definition, so one read of it is as good as any. */
  readonly isConstant: boolean
  readonly everyMs: number
  readonly timeout: Duration.Duration
  readonly deletesMissing: boolean
  readonly holdsWhileInactive: boolean
  readonly rules: EntryRules
  /** Set where payloads are values of this type's Schema, and not yet JSON. */
  readonly definition: JobDefinition | undefined
  readonly calendar: CalendarSource | undefined
}

export const SourceKind = collectionOf<RegisteredSource>("source")

export const sourcesIn = (registry: Registrations): ReadonlyArray<RegisteredSource> => [
  ...registry.all(SourceKind).values(),
]

/** Each source's revision by its name. A worker publishes this, which tells which revisions are live. */
export const declaredSources = (registry: Registrations): Record<string, string> =>
  Object.fromEntries(sourcesIn(registry).map(({ name, revision }) => [name, revision]))
