import { Duration, Effect } from "effect"
import type { SqlError } from "effect/sql/SqlError"
import { breakerOf, concurrencyOf, failureTypeOf, type JobDefinition } from "../../../domain/job-definition.ts"
import { byLocale } from "../../../domain/text.ts"
import { Cronqueue } from "../../cronqueue.ts"
import { json } from "../../database/values.ts"

const rowOf = ({ name, options }: JobDefinition, zone: string) => {
  const concurrency = concurrencyOf(options)
  const breaker = breakerOf(options)
  const { rate } = options
  return {
    name,
    title: options.title && byLocale(options.title),
    retry_by_hand: options.retryByHand ?? true,
    priority: options.priority ?? 0,
    expiry: options.expiry ?? "keep",
    zone,
    at_most_once: options.atMostOnce ?? false,
    switch: options.switch,
    dependency: breaker?.name,
    breaker_failures: breaker?.failures ?? 0,
    probe_every_ms: breaker?.probeEveryMs,
    concurrency: concurrency.total,
    concurrency_per_tenant: concurrency.perTenant,
    concurrency_per_key: concurrency.perKey,
    concurrency_per_instance: concurrency.perInstance,
    limit_key: options.limitKey,
    notify_found: options.notify?.found ?? true,
    notify_failure: options.notify?.failure ?? "always",
    halts_sequence: options.haltSequence ?? false,
    on_failure: failureTypeOf(options),
    rate_name: rate && (rate.name ?? name),
    rate_by: rate?.by,
    rate_limit: rate?.limit,
    rate_period_ms: rate && Duration.toMillis(rate.per),
    keep_successes_ms: options.keepSuccesses === undefined ? undefined : Duration.toMillis(options.keepSuccesses),
  }
}

/**
 * Writes this instance's types to the table that claims and `cronqueue.enqueue` read. The last instance to start
 * decides, except that a mere declaration does not overrule a live worker that has the handler.
 */
export const publishTypes = Effect.gen(function* () {
  const { sql, registry, settings } = yield* Cronqueue
  const rows = [...registry.types.values()].map((definition) => rowOf(definition, settings.zone))
  const [first] = rows
  if (first === undefined) return
  const names = Object.keys(first)
  const columns = (prefix: string) => sql.literal(names.map((name) => prefix + name).join(", "))
  yield* sql`
    insert into cronqueue.job_type as t (${columns("")})
    select ${columns("")} from jsonb_populate_recordset(null::cronqueue.job_type, ${json(rows)}) order by name
    on conflict (name) do update set (${columns("")}, published_at) = (${columns("excluded.")}, cronqueue.now())
    where (${columns("t.")}) is distinct from (${columns("excluded.")})
      and (t.name = any(${[...registry.handlers.keys()]}::text[])
        or not exists (select from cronqueue.worker where t.name = any(types)))`
})

/** The names of the types that any instance or config file has declared. */
export const publishedTypes: Effect.Effect<ReadonlyArray<string>, SqlError, Cronqueue> = Cronqueue.use(({ sql }) =>
  Effect.map(sql<{ name: string }>`select name from cronqueue.job_type order by name`, (rows) =>
    rows.map(({ name }) => name),
  ),
)
