import { Duration, Effect } from "effect"
import { Cronqueue } from "../../services/cronqueue.ts"
import { json } from "../../services/database/values.ts"
import { InPass } from "../../services/schedules/in-pass.ts"
import { readSources } from "../../services/schedules/read-source.ts"
import { declaredSources, type SourceScope, sourcesIn } from "../../services/schedules/registered-source.ts"
import { replaceableStep } from "./replaceable-step.ts"

/**
 * Makes schedules match the `global` or the `tenant` sources. In a pass it reads them all; under `serve`, those whose
 * period is over or that were asked for.
 */
export const Seeding = replaceableStep(
  "Seeding",
  Effect.fnUntraced(function* (scope: SourceScope) {
    const { registry, settings } = yield* Cronqueue
    const sources = sourcesIn(registry).filter((source) => source.scope === scope)
    yield* readSources(sources, (yield* InPass) || !settings.polls)
  }),
)

/** How long until the first of this instance's sources is to be read again. */
export const timeToNextRead = Effect.gen(function* () {
  const { sql, registry, settings } = yield* Cronqueue
  if (!settings.polls || sourcesIn(registry).length === 0) return undefined
  const ages = yield* sql<{ name: string; ageMs: number }>`
    select name, extract(epoch from cronqueue.now() - begun_at)::float8 * 1000 as "ageMs" from cronqueue.source
    where revision = ${json(declaredSources(registry))}->>name and begun_at is not null`
  const waits = sourcesIn(registry).map(({ name, everyMs }) => {
    const left = everyMs - (ages.find((age) => age.name === name)?.ageMs ?? 0)
    // None is left where a read takes longer than the period, or where a replacement does not read at all.
    return left > 0 ? left + 1 : everyMs
  })
  return Duration.millis(Math.ceil(Math.min(...waits)))
})
