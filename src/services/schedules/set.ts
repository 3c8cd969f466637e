import { Effect, Predicate } from "effect"
import type { JobDefinition } from "../../domain/job-definition.ts"
import { RUNTIME_SOURCE } from "../../domain/schedules/entry.ts"
import { announce, Cronqueue, transaction } from "../cronqueue.ts"
import { readCalendars } from "./calendar-store.ts"
import { refuse } from "./changing.ts"
import { type PreparedEntry, prepareEntry } from "./prepare.ts"
import { readSources } from "./read-source.ts"
import { sourcesIn } from "./registered-source.ts"
import { saveEntries } from "./store.ts"
import { get } from "./views.ts"

/** An app may set a schedule as it first starts, before the engine has read the calendar that the schedule names. */
const readCalendarIfNew = Effect.fnUntraced(function* (row: unknown) {
  const name = Predicate.hasProperty(row, "calendar") ? row.calendar : undefined
  if (typeof name !== "string" || (yield* readCalendars).has(name)) return
  const declared = sourcesIn((yield* Cronqueue).registry).filter(({ calendar }) => calendar?.name === name)
  yield* readSources(declared, true)
})

/** The same key for other tenants is nearly always meant as a second schedule, so it must not replace the first. */
const refuseTakenKey = Effect.fnUntraced(function* ({ key, tenant, options: { group = "" } }: PreparedEntry) {
  const { sql } = yield* Cronqueue
  const [owner] = yield* sql<{ type: string; tenant: string; group: string }>`
    select type, tenant, coalesce(options->>'group', '') as "group" from cronqueue.schedule
    where source = ${RUNTIME_SOURCE} and key = ${key} and retired_at is null`
  if (owner === undefined || (owner.tenant === tenant && owner.group === group)) return
  const whose = owner.tenant ? `the tenant "${owner.tenant}"` : owner.group ? `the group "${owner.group}"` : "no tenant"
  yield* refuse(
    "key",
    `The key "${key}" belongs to a schedule of "${owner.type}" for ${whose}, which this one would replace. ` +
      `Give this one a key of its own, such as "${key}:${tenant || group || "global"}", or remove the other first.`,
  )
})

const save = (row: unknown, definition?: JobDefinition) =>
  transaction(
    Effect.gen(function* () {
      const { sql } = yield* Cronqueue
      const entry = yield* prepareEntry(row, {
        rules: { type: definition?.name },
        definition,
        holdsWhileInactive: false,
      })
      // Two callers that make the same key at once take turns.
      yield* sql`select pg_advisory_xact_lock(hashtext('cronqueue.schedule'), hashtext(${entry.key}))::text`
      yield* refuseTakenKey(entry)
      yield* saveEntries({ name: RUNTIME_SOURCE, revision: "" }, [entry])
      yield* announce({ _tag: "SchedulesChanged" })
      return yield* get({ source: RUNTIME_SOURCE, key: entry.key })
    }),
  )

/** Makes or changes a schedule from a row that TypeScript cannot check, as `Source.untyped` takes them. */
export const setUntyped = (row: unknown, definition?: JobDefinition) =>
  Effect.andThen(readCalendarIfNew(row), save(row, definition))
